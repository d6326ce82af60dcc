from tests.support.bundled import bundled_cache

__all__ = ["bundled_cache"]

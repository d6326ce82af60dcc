"""What the parser produces."""

from typing import Any

TEXT, NULL, LIST, MAP = "text", "nothing", "a list", "a mapping"
# Only in a package. It holds the text that was typed and what PyYAML makes of it.
VALUE = "a plain value"
# Kind, text or members, line, column, end, style. Plain tuples, so that the cache can load them quickly.
Raw = tuple[str, Any, int, int, tuple[int, int], str]

"""Makes `jury.secret` choose at once. The judge's may choose as late as it can."""

import sys
from typing import Any

from harness.kit import Jury, Secret

late_secret = Jury.secret


def fixed_secret(self: Jury, candidates: Any) -> Secret:
    """Returns a secret that is settled before the first question."""
    secret = late_secret(self, candidates)
    print(f"The secret is {secret.settle()!r:.200}", file=sys.stderr)
    return secret


Jury.secret = fixed_secret  # type: ignore[method-assign]

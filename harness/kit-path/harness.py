"""Makes `harness.kit` importable by any Python that has this folder on PYTHONPATH.

No other package of the judge's environment becomes importable.
"""

import os

__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]

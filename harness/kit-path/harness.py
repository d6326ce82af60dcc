"""With this folder on PYTHONPATH, any Python finds `harness.kit`, and no other package of the judge's environment."""

import os

__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]

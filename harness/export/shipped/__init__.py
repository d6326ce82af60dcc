"""Programs that go into exported packages, with the judge's modules that they import.

`grader.py` runs alone, under a Python as old as 3.9. For the adapters, `build.sh` finds
a Python 3.11. Those are `input_adapter` and `output_adapter`. The latter runs the
jury through `validator_adapter`, and `calls` has what they share.
"""

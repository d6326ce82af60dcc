"""Searches for inputs on which a solution fails, or does worst.

`stress`, `worst` and the package `harden` are built from the same three parts:

- `candidates` proposes new inputs, as generator calls (`generator_calls`) or as
  edits of earlier inputs (`edits`).
- `maker` turns a proposal into files, validates it, and runs a test on it.
  The test of `stress` and `worst` is in `attempts`: it judges one solution.
- `shrinker` makes an input smaller for as long as a predicate holds.
"""

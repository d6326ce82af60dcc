"""Searches for inputs on which a solution fails, or does worst.

`stress`, `worst` and the package `harden` are built from the same three parts:

- `candidates` proposes new inputs, as generator calls (`generator_calls`), as
  steered calls (`steering`, `corners`) or as edits of earlier inputs (`edits`,
  `rows`).
- `maker` turns a proposal into files, validates it, and runs a test on it.
  The test of `stress` and `worst` is in `attempts`: it judges one solution.
- `shrinker` makes an input smaller for as long as a predicate holds, by
  `simpler_choices` and by `reductions` of its text.

`choices` runs a Python generator under `steered_generator`. There `steered_random`
makes its random choices, by `habits` and by what `generator_source` sees in its text.

`exhaustive` tries every outcome of the calls and cases of an `exhaustive_plan`, with
one of the `exhaustive_runs` for each. `measures` holds what `worst` can maximise,
`group_settings` how each group would judge a new input, and `deadline` when to stop.
"""

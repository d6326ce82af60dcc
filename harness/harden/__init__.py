"""Measures a test set with mutants of the accepted solutions, and finds cases it lacks.

`campaign` runs the stages, and shares the time among them:

1. `originals` loads the accepted solutions. `parsed_source` and `faults` turn their
   text into mutants, and into probes, which report what an input reaches.
2. `builder` builds the mutants, and `measure` judges them on the test set.
3. `hunt` looks for inputs that kill the survivors. `supply` makes them, guided by
   `coverage`, and picks the corners to make in full. For a named solution this
   comes first.
4. `selection` picks a few of these inputs and shrinks them. `generator_coverage`
   adds one for each generator that no case uses.
5. `pool` fills the test set with the inputs that `diversity` finds least alike, by
   their `traits`.

`state` holds what the stages share, `runs` is what the workers do, and `results` is
what the reports get. `saving` writes the new cases.
"""

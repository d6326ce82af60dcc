"""Measures a test set with mutants of the accepted solutions, and finds the cases that it lacks.

`syntax` and `faults` are pure: they turn a source into small faults. A `listing` also makes the copy of a source that
tells what an input reaches, and the schema that holds many faults at once. `forge` builds mutants, and `measure` judges
them on the test set. `hunt` takes inputs from the `supply`, as the `guide` advises, to kill the survivors, and `choice`
shrinks these and picks a few, to which `breadth` adds. `runs` is what the workers do, and `campaign` shares out
the time.
"""

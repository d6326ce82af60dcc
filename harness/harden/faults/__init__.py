"""The mistakes that contestants make, as edits of a correct program's text.

`fault` defines one, and `common`, `compiled` and `python` hold the mutation operators.
`bounds` finds the quantities that a program may take to be small, and `probes` the
places where it can count its steps. All are pure functions of a syntax tree.
"""

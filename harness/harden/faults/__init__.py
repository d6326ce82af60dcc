"""The mistakes that contestants make, as edits of a correct program's text.

`common`, `compiled` and `python` hold the mutation operators. `bounds` finds the
quantities that a program may take to be small, and `probes` the places where it can
count its steps. All of them are pure functions of a tree-sitter syntax tree.
"""

"""Loads workspaces, problem packages and loose samples into the same `Problem`.

`workspace` is the judge's own format, and `loose` a plain folder of samples. Every
other subpackage is a format of problem packages, and has a row in `packages.FORMATS`.
"""

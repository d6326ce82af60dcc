"""Turns a source into a program.

A source's files are read once, into a `Snapshot`. A `Recipe` joins its tree to a language's commands, and its key
names the store's entry in which it is built and from which it runs. `host/` is for commands that run where they lie.
"""

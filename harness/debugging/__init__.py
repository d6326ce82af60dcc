"""Lets a person follow one case: replay, play and gdb."""

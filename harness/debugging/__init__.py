"""Lets a person follow one case: `judge replay`, `judge play` and `judge gdb`."""

"""Lets a person follow one case: `judge replay`, `judge play` and `judge gdb`.

replay, playback  run a solution against a recorded dialogue
play              lets a person take the solution's side
gdb, gdb_target   run a solution under gdb, or say why that cannot be done
foreground        runs a case in the judge's own process, which has the terminal
"""

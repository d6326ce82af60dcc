"""The command line: arguments in, exit statuses out.

`main` is the entry point, and `commands` has one module for each command. The other
modules hold what several commands share.
"""

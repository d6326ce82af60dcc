"""The command line: arguments in, exit statuses out.

    main, parser       the entry point, which finds the command and parses its arguments
    commands           one module for each command
    arguments, status  the arguments that commands share, and the exit statuses
    problems           loads the problem that a command line names, or has
                       `loose_files` make one
    judging, results   do the work of `run`, `check` and `test`, and show the results
    watch              judges again whenever a file is saved
    recordings         saves a dialogue with where it came from
    shell              writes commands that the user can paste
    tab_completion     answers the shell when the user presses Tab
    outputs            writes the files that options name

`overwriting`, `replaceable` and `earlier_reports` keep those from replacing a file of
the user's.
"""

import gc

# The imports that follow make many objects and no garbage.
gc.set_threshold(200_000)

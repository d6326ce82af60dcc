"""Results for people and for programs: the terminal, JSON, JUnit and HTML.

The results of judging:

    terminal                  the scoreboard, each solution's details, and the summary
    explanation, dialogue     why one case failed, with its input, output or dialogue
    json_report, junit, html  the files; `templates` has the parts of every page
    wording, groups           the figures, phrases and subtasks that all of these share
    failure_rates             what they all say under `--repeat`

What other commands print:

    problem                   `list` and `show`
    authoring                 `add` and `verify`
    audit                     the files of `verify`
    stress, hardening         `stress` and `harden`
    hardening_advice          what to do about the survivors of `harden`
    exhaustive                `stress --exhaustive`
    pass_at_k                 `batch`

`console` writes lines, tables and progress to the terminal for all of them.
"""

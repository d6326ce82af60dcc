"""Writes problems as Kattis packages, in the legacy or the 2025-09 format.

Start at `output.export`. It refuses what the format cannot express (`task_types`),
judges the jury's submissions (`runs`), and refuses a problem that may be wrong
(`checks`). `package` then lists the package's files as `entries.Entry` records, which
go into a folder or a zip:

    data/            `subtasks` and `legacy_grading` flatten the groups;
                     `legacy` and `current` write them, each in its format,
                     with the files from `cases`
    validators       `input_validators` and `output_validator`, from `programs`;
                     `adapters` wraps those of other conventions in code from `shipped`
    submissions/     `submissions`
    include/         `included`
    the statement    `statement`, with `latex` for Markdown
    for teams        `for_teams`: attachments, sample dialogues and the PDF
"""

"""Writes a problem as a Kattis package, in the legacy or the 2025-09 format.

Start at `package.export`. It refuses what the format cannot express (`task_types`),
judges the jury's submissions (`runs`), refuses a problem that may be wrong (`checks`),
and then lists the package's files as `entries.Entry` records:

    data/            `subtasks` and `legacy_grading` flatten the groups;
                     `legacy` and `current` write them, each in its format,
                     with the files from `cases`
    validators       `input_validators` and `output_validator`, from `programs`;
                     `adapters` wraps those of other conventions in code from `shipped`
    submissions/     `submissions`
    include/         `included`
    the statement    `statement`, with `latex` for Markdown and `olymp` for Polygon
"""

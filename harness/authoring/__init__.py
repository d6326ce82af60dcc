"""The problem setter's tools: `init`, `new`, `add`, `receive` and `verify`.

new                  starts a workspace or a problem, from `templates`
add                  adds a test case, by way of `yaml_edit`
duplicates, novelty  whether a case is there already, and whether it catches anything
one_input            makes a problem of one input, which is tried and not added
receive              saves what Competitive Companion sent to `companion_server`
verify               checks a problem's inputs, jury programs and contestants
memo                 spares `add` and `verify` the runs that they have made before
attachments          gathers the files for teams
testing_tool         generates their testing tool, from `tool_template`
transaction          writes several files, all of them or none
protected_files      the files that no output may replace
"""

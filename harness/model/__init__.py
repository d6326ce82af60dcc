"""The immutable records that the other layers pass between them.

problem     a problem, whichever format it came from, and its jury's submissions
test_set    its test cases, and the groups that score them
task_types  how a solution meets the jury: batch, interactive and so on
limits      what a program may use
programs    a program before it is built (`Source`) and after (`Program`)
facts       what was observed of a run, with no verdict yet
verdict     AC, WA and the rest
results     what the judge concluded: for a case, a submission and a whole command
"""

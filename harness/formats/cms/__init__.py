"""Tasks in the Italian format of CMS, as cmsMake and task-maker build them.

load      loads a task, whose type follows from the files that it has
test_set  reads its test cases and subtasks
"""

"""How a solution is run and checked on one case: one module for each task type.

Each has a function `judge(context, task_type)`, and `context.py` holds what they share.
A new task type is a record in `model/task_types.py`, a module here, and a line in
`evaluate.judge_passes`.
"""

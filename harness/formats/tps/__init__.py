"""Tasks of the IOI's Task Preparation System: source folders, and exports for CMS.

load       loads a task
task_type  works out its type from its settings and scripts
gen_data   reads the test cases in gen/data
solutions  reads the solutions, and what each should earn
"""

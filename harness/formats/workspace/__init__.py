"""The judge's own format: config.yaml, and a tests.yaml for each problem.

config      finds config.yaml, and reads its limits and languages
constants   reads a problem's constants, and fills them in
jury_tests  finds the invalid inputs and the outputs that test the jury
load        loads one problem, with its contestants
task_type   reads a problem's task type, jury programs and grader
test_set    reads tests.yaml
"""

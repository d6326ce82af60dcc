"""The rules of judging, as pure functions that start no process and read no file.

verdicts      from the facts of a run to a verdict and its message
compare       the built-in checker, which compares tokens
crashes       the cause and the line of a crash, from a program's stderr
scoring       from the results of cases to the scores of groups
expectations  whether one of the jury's submissions got what it should
failure_rate  how often repeated runs failed, with a confidence interval
"""

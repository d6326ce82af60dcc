"""A problem that is only a folder of samples and a few options.

load       makes the problem
samples    searches for a solution's samples
folder     reads one folder of them
names      pairs inputs with answers, and samples with problems
settings   judge.yaml
companion  reads what Competitive Companion sends
"""

"""The checks behind `judge verify`. `audit.audit` runs them all, in order.

inputs        the inputs, validators and generators
answers       the answers that the reference has made
jury          the checker, interactor or manager, on known outputs
flakiness     whether the contestants' verdicts vary from run to run
time_margins  how far the contestants stay from the time limit
findings      what each check reports
"""

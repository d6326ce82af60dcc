"""The checks behind `judge verify`. `audit.audit` runs them all, in order.

inputs        the inputs, and the generators behind them
validators    the validators, on inputs that they must reject or accept
bounds        which of the validators' bounds the cases reach
unused_files  the case files that nothing uses
answers       the answers that the reference has made
jury          the checker, interactor or manager, on known outputs
dialogues     the sample dialogues that were written by hand, with `dialogue_player`
testing_tool  the tool for teams
flakiness     whether the contestants' verdicts vary from run to run
time_margins  how far the contestants stay from the time limit, and a better limit

findings      what each check reports
"""

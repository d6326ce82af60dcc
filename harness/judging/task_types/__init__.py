"""How a solution is run and checked on one case: one module for each task type.

    batch          the solution reads the input and writes an output
    interactive    it talks to an interactor
    testing_tool   a contest's testing tool starts it, and talks to it
    communication  one or several processes of it talk to a manager
    run_twice      a jury program makes the second run's input from the first run
    two_steps      the first run leaves a file for the second
    output_only    the submission holds an output for each case

Each has a function `judge(context, task_type)`, and `context` holds what they share.
docs/internals/architecture.md says how to add one.
"""

"""Judges solutions: one test case inside a worker, and many of them in parallel.

In the judge's own process, from the top down:

    options             what the user asked for, and the cases that this selects
    worker_pool         the workers of one command, and the protections that they give
    session             what a command shares: workers, cache, builds and problems
    check               judges the solutions that the user names
    time_limit          infers the limit of a package that states none
    pipeline            takes solutions as they arrive, and gives results as they finish
    backend             what the pipeline asks of whatever builds and runs them
    local_backend       builds and runs them here; `harness.cluster` does so elsewhere
    solution_builds     the builds of its solutions, and when they are let go
    late_syntax_check   spares most Python solutions the check of their syntax
    problem_setup       builds a problem's jury and makes its cases, once for all
    jury, jury_builder  the built jury, and each program's convention
    screening           tries an unknown jury program on outputs that cannot be right
    schedule            sends a solution's cases to the workers
    machine_faults      runs again what failed through a fault of the machine
    collector           collects the results, and says which cases are still worth it
    clock_seeds         spots a solution whose repeated runs are probably alike
    score               gives the solution its verdict and its score
    controls            tries a jury that has failed on its own answer or solution

In a worker:

    cases, tools        make a case's input and answer
    evaluate            runs a solution on a case, by one of the `task_types`
    conventions         reads what a checker or an interactor decided, with the help of
                        `testlib_messages` and `plain_messages`
    case_result         adds the figures, and the excerpts that `evidence` cuts
"""

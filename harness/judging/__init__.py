"""Judges solutions: one test case inside a worker, and many of them in parallel.

In the judge's own process, from the top down:

    session         what a command shares: workers, cache, builds and problems
    pipeline        takes solutions as they arrive, and gives results as they finish
    local_backend   builds and runs them here; `harness.cluster` does so elsewhere
    problem_setup   builds a problem's jury and makes its cases, once for all solutions
    schedule        sends a solution's cases to the workers
    collector       collects the results, and says which cases are still worth running
    score           gives the solution its verdict and its score

In a worker:

    cases, tools    make a case's input and answer
    evaluate        runs a solution on a case, by one of the `task_types`
    conventions     reads what a checker or an interactor decided
"""

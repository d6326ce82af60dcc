"""A judge that stays up, and its uses: `harness.Judge`, `judge batch`, `judge serve`.

judge           takes jobs from any thread, and gives futures of their lines
driver, waker   the one thread that drives its pipeline
jobs, loading   what a job may say, and making problems and sources of that
results         the lines of results, and their file
batch           judges the jobs of a `feed`, each once by the `ledger`
server          puts the judge behind HTTP
source_trials   keeps a client's source from holding up the driving thread
sandbox_fusion  the requests and answers of /run_code, whose work is in `code_runs`
"""

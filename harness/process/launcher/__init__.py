"""The launcher: the small process from which a worker's programs are started.

    server       its main loop
    messages     what it and its worker send each other
    spawning     starts a program
    series       runs a brief program on several inputs
    warm_python  starts a Python jury program as a fork
    confine      puts a thread in a sandbox, with the help of `namespaces`
    descendants  finds and kills what a program has left
    kernel       Linux calls that Python does not wrap

A child's peak memory starts at its parent's. So this package imports little, not even
`typing`, `collections` or `contextlib`, and nothing else of the harness.
"""

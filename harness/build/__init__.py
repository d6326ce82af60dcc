"""Turns a source into a program that is ready to run.

    builder      the entry point: finds programs in the store, and has the rest built
    plan         decides how a source is built and run, without building anything
    snapshot     reads a source's files, and those that they name, exactly once
    source_files renames those files, and adds the problem's, as a compiler needs
    recipe       a snapshot's files with a language's commands; its key names a build
    job          runs a recipe's compiler, in a worker
    command      executables and commands, which need no build

A build lives in one entry of the store, with its sources in `src/` and what the
compiler made in `out/`. The other modules each answer one question for those above:

    languages    which language is it in, and which file is its entry point?
    flags        what do --flags and --debug change?
    scan         which other files does a source's text name?
    read_policy  which of the user's files may a program have?
    footprint    which files does it need to read in order to run?
    executable   can this file start on this machine?
    dependencies what did the compiler read, and has that changed since?
    data_files   which files may a jury program read as it runs?
    precompiled  can the compiler be made quicker?
    diagnostics  how is a failed build explained to the user?
    outputs      is the submission a set of ready-made outputs?
"""

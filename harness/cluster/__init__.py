"""Judges on the workers of a Dask scheduler, with which it shares no files.

On the submitter, which is the judge that the user runs:

    sessions, connection   connect to the scheduler, or start one in this process
    backend                cuts a solution's cases into tasks, and gathers the results
    bundle, needs          find the files that a task takes, and what cannot be sent
    dispatch, registry     submit each task until a fit worker has done it
    delivery               the attempts at one such task
    blobs                  sends a worker the files that it lacks

On a worker's machine:

    dask_worker            hands each task to a helper, since judging takes over signals
    helper, core_locks     the helper's process, which runs one program for each core
    task_runner            lays the files out, builds, and runs the cases as we do here

`messages` and `file_bundle` hold what passes between the two.
"""

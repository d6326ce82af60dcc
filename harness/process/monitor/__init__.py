"""How a worker runs one program, and holds it to its limits.

worker           what a worker keeps from job to job
batch            runs a program from an input file to its end
child            one running program, and the result that it ends with
launcher_client  the worker's end of a launcher
event_loop       waits for pipes, for supervised calls and for the next tick
usage            samples CPU time and memory
waiting          finds out what a sleeping program waits for
cores            which cores a worker and its programs run on
"""

"""Grades a class: finds and marks each person's solutions among what was handed in.

The steps, in order:

    handins    lists every file of the class, and opens its zips
    owners     tells whose each file is, from `names` and `platforms`
    copies     copies one person's files to a folder of their own
    solutions  picks that person's program for each problem
    grade      runs these steps, and has the solutions judged
    marks      holds what each person earned, and ranks them
    reports    writes the standings and the feedback pages
"""

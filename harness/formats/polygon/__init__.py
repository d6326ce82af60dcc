"""Polygon's packages, which problem.xml describes.

load       loads a package
manifest   reads problem.xml
programs   the jury's programs and solutions
test_set   the tests and groups, and the tests of the checker and the validators
statement  puts the statement together as one LaTeX file
"""

"""Kattis / ICPC problem packages: legacy, 2023-07-draft and 2025-09.

load         the entry point; it reads problem.yaml
folders      walks data/ for the cases and their settings
groups       turns those folders into a test set
programs     finds the validators and graders
submissions  finds the submissions, and what is expected of them
"""

"""The reports of `judge grade`.

terminal     the standings on the terminal
sheets       the standings as CSV, and as a spreadsheet
pages        the teacher's page, and each person's feedback
json_report  the JSON report
wording      the phrases that all of these share
"""

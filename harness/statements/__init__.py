"""Typesets statements for teams, as HTML and as PDF.

source     a statement as its author wrote it: its text, title, language and images
olymp      rewrites the macros of Polygon's statements
pandoc     runs pandoc, which reads and writes the formats
parse      reads Markdown, LaTeX or HTML into pandoc's tree
clean      keeps of that tree only what is safe and can be typeset
samples    finds the samples that teams may see
booklet    puts a statement together with its limits and samples
html, pdf  write one problem, or a booklet of several
"""

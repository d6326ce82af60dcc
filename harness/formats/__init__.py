"""Loads workspaces, problem packages and loose samples into the same `Problem`.

    workspace              the judge's own format
    loose                  a plain folder of samples
    packages               tells a package's format, and calls its loader
    kattis, polygon        the formats of problem packages, each with a `load` module
    tps, cms               the same; `olympiad` has what these two share
    config_yaml            the same, for Frontier-CS, LightCPVerifier and Hydro

What the loaders share:

    package_reader         reads a package's files however they were saved
    archive                unpacks a zip into the store
    settings, yaml_parser  read YAML and JSON, with errors that say where a fault is
    case_text              tidies an input or an answer

`transcripts` reads and writes dialogues.
"""

"""Problems that a config.yaml describes: Frontier-CS's, LightCPVerifier's, Hydro's.

load           tells the two dialects apart
frontier       the dialect of Frontier-CS and LightCPVerifier
hydro          that of Hydro
reader         what they share: limits, files, and finding testlib.h
line_checker   Hydro's default comparison, as a checker
"""

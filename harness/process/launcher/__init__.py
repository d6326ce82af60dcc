"""What runs inside a launcher.

A child's peak memory starts at its parent's, so this package imports little, and nothing else of the harness.
"""

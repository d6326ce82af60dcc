"""Workspaces and outside packages, each loaded into the same model."""

"""The problem setter's tools."""

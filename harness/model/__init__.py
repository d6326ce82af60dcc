"""Frozen values. They are named tuples because dataclasses cost too much at start-up."""

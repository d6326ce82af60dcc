"""Searches for inputs on which a solution fails, or does worst."""

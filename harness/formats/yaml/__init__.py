"""YAML in which every value is the text that was typed, and every error names its line."""

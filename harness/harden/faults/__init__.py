"""The mistakes that contestants make, as edits of a right program."""

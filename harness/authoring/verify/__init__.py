"""The checks behind `judge verify`. `audit.audit` runs them all, in order."""

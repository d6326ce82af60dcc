"""The audit behind `judge verify`."""

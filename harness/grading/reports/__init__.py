"""The reports of `judge grade`."""

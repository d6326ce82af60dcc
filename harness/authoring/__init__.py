"""The problem setter's tools: `init`, `new`, `add`, `receive` and `verify`."""

"""The judge's own format: config.yaml, and a tests.yaml for each problem."""

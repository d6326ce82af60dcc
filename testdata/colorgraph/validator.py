"""A group narrows the inputs with `max_n=7`, or with `targets=01,10`."""

from harness.kit import Validator

validator = Validator()
limits = {"max_n": "250", "targets": "00,01,10,11"}
for argument in validator.args:
    name, _, value = argument.partition("=")
    if name not in limits:
        raise ValueError(f"unknown argument '{name}'; there are: {', '.join(limits)}")
    limits[name] = value

(n,) = validator.integers(1, 3, int(limits["max_n"]), "n")
rows: list[list[int]] = []
for i in range(n):
    row = validator.integers(n, 0, 1, "edge colours")
    for j, earlier in enumerate(rows):
        if row[j] != earlier[i]:
            validator.reject(
                f"the matrix is not symmetric: row {i + 1}, column {j + 1} "
                "differs from its mirror"
            )
    rows.append(row)
red, blue = validator.integers(2, 0, 1, "the target state")
if f"{red}{blue}" not in limits["targets"].split(","):
    validator.reject(f"this group does not have the target ({red}, {blue})")
validator.accept()

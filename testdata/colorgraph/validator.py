from harness.kit import Validator

validator = Validator()
(n,) = validator.integers(1, 3, 250, "n")
rows: list[list[int]] = []
for i in range(n):
    row = validator.integers(n, 0, 1, "edge colours")
    for j, earlier in enumerate(rows):
        if row[j] != earlier[i]:
            validator.reject(f"the matrix is not symmetric: row {i + 1}, column {j + 1} differs from its mirror")
    rows.append(row)
validator.integers(2, 0, 1, "the target state")
validator.accept()

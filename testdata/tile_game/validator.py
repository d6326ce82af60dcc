from harness.kit import Validator

validator = Validator()
(d,) = validator.integers(1, 1, 3, "D")
for _ in range(2 * d):
    validator.line(f"[BW]{{{d}}}", f"a row of a board ({d} of the letters B and W)")
for _ in range(d * d * d):
    validator.line(f"[XFBW]{{{d}}}", f"a row of a rule ({d} of the letters X, F, B and W)")
validator.accept()

"""Kattis / ICPC problem packages: legacy, 2023-07-draft and 2025-09."""

import os


def detect(path: str) -> bool:
    if os.path.isfile(path):
        return path.lower().endswith((".zip", ".kpp"))
    return os.path.isfile(f"{path}/problem.yaml") or os.path.isdir(f"{path}/data/secret")

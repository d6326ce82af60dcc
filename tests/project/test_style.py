"""The rules of style that ruff has no check for."""

import ast
import gc
from collections import Counter

import pytest

from tests.support import ROOT

DENSE = (ast.IfExp, ast.NamedExpr)


@pytest.fixture(scope="module")
def nodes():
    """Every statement and dense expression of the harness, with its file's path."""
    found = []
    gc.disable()  # it would go over the growing trees again and again
    try:
        for path in ROOT.glob("harness/**/*.py"):
            name = path.relative_to(ROOT)
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, (ast.stmt, *DENSE)):
                    found.append((name, node))
    finally:
        gc.enable()
    return found


def test_no_two_classes_share_a_name(nodes):
    names = Counter(node.name for _, node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_conditional_and_assignment_expressions_are_not_nested(nodes):
    nested = []
    for path, node in nodes:
        if isinstance(node, DENSE):
            count = sum(isinstance(inner, DENSE) for inner in ast.walk(node))
            if count > 1:
                nested.append(f"{path}:{node.lineno}")
    assert nested == []


def test_conditional_and_assignment_expressions_are_rare(nodes):
    statements = sum(isinstance(node, ast.stmt) for _, node in nodes)
    dense = sum(isinstance(node, DENSE) for _, node in nodes)
    assert 1000 * dense / statements <= 15

PYTHON ?= python3
BIN := .venv/bin

.PHONY: run quick test test-long lint mutants bench bench-bulk bench-cluster bench-harden bench-serve clean

run: .venv/has-judge
	$(BIN)/judge run

QUICK := rules process/relay/test_phases.py process/test_sandbox.py formats/test_effects_of_settings.py formats/test_kattis_programs.py

quick: .venv/has-test
	$(BIN)/pytest -n auto $(addprefix tests/,$(QUICK)) -m 'not long' -k 'not verify'

test: .venv/has-test
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder -m 'not long'

test-long: .venv/has-test
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder -m long

# Jury programs and contestants are scripts that share file names, so mypy takes them a folder at a time.
lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy harness benchmarks
	for folder in $$(find contestant interactor testdata harness/authoring/templates -name '*.py' -exec dirname {} \; | sort -u); do \
	  MYPYPATH=interactor/fix_the_matrix $(BIN)/mypy --no-error-summary $$folder/*.py || exit 1; \
	done
	$(BIN)/lint-imports

# Lists the changes to harness/rules that tests/rules does not notice; `.venv/bin/mutmut show NAME` prints one.
mutants: .venv/has-test
	$(BIN)/pip install --quiet --disable-pip-version-check 'mutmut>=3.10'
	rm -rf .venv/mutants
	nice $(BIN)/mutmut run --max-children 1
	$(BIN)/mutmut results

bench: .venv/has-harden .venv/has-serve
	$(BIN)/python -m benchmarks $(ONLY)

bench-bulk: .venv/has-judge
	$(BIN)/python -m benchmarks.bulk $(ARGS)

bench-cluster: .venv/has-cluster
	$(BIN)/python -m benchmarks.cluster $(ARGS)

bench-harden: .venv/has-harden
	$(BIN)/python -m benchmarks.hardening $(ONLY)

bench-serve: .venv/has-serve
	$(BIN)/python -m benchmarks.service $(ARGS)

clean:
	rm -rf .venv .bench dist

# Before Python 3.12 a new environment has setuptools, which slows each start of Python by a twelfth.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@$(BIN)/pip uninstall --quiet --quiet --yes setuptools

.venv/has-judge: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@$(BIN)/python -m compileall -q harness
	@touch $@

.venv/has-%: .venv/has-judge
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

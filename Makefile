PYTHON ?= python3
VENV ?= .venv
TESTS ?= not slow
BIN := $(VENV)/bin

.PHONY: run test lint bench clean

run: $(VENV)/.installed
	@$(BIN)/ai-cli

test: $(VENV)/.installed
	$(BIN)/pytest -q -n auto --dist worksteal -m "$(TESTS)" $(PYTEST_OPTIONS)

lint: $(VENV)/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --exclude 'run/(linux|posix)' --follow-imports silent
	$(BIN)/lint-imports

# From a plain install: an editable one slows `python -c pass`, and so flatters every ratio.
bench:
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/pip install --quiet '.[test]'
	$(VENV)-bench/bin/python benchmarks/speed.py

clean:
	rm -rf $(VENV) $(VENV)-bench build dist *.egg-info

$(VENV)/.installed: pyproject.toml setup.py requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(BIN)/pip install --quiet -e '.[lint]'
	@touch $@

PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: app demo test check

app: .venv/installed
	mkdir -p studies
	$(BIN)/dialin app studies

demo: .venv/installed
	$(BIN)/dialin demo $(NAME)

test: .venv/installed-dev
	sh .ci/programs
	[ -d .venv/npm/node_modules/jspsych ] || ! command -v npm >/dev/null || \
		npm install --silent --no-package-lock --prefix .venv/npm jspsych@8 @jspsych/plugin-html-button-response@2
	$(BIN)/pytest -q -n 2

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e ".[spreadsheets]"
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

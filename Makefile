PORT ?= 8000
BIN := .venv/bin
# uv finds or downloads the interpreter in .python-version. If it is not installed, a private copy is used.
UV := $(or $(shell command -v uv),.uv/bin/uv)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --only-binary :all: --compile-bytecode -c constraints.txt

.PHONY: run test lint bench pins

run: .venv/installed
	$(BIN)/svgarden serve --port $(PORT)

test: lint
	sh scripts/system_packages.sh test
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Takes well over an hour, and needs an idle machine, npm and wrk. A missed target does not stop the rest.
bench: .venv/installed-for-tests
	-for name in timings clicks fitting mapping load crashes genetic classics outlines; do \
		$(BIN)/python benchmarks/$$name.py; done
	-$(BIN)/python benchmarks/clicks.py --taste --clicks 10
	$(BIN)/python benchmarks/learning.py "$$(mktemp -d)/learning.jsonl"

# Writes constraints.txt from the latest versions that pyproject.toml allows.
pins: | $(UV)
	$(UV) pip compile --quiet --upgrade --python $$(cat .python-version) --only-binary :all: --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt

.uv/bin/uv:
	sh scripts/system_packages.sh uv
	python3 -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: uv

.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	touch $@

.venv/installed: .venv/created pyproject.toml constraints.txt
	sh scripts/system_packages.sh run
	$(INSTALL) -e .
	$(BIN)/python -m compileall -q app
	touch $@

.venv/installed-for-tests: .venv/installed
	$(INSTALL) -e '.[cluster,test]'
	touch $@

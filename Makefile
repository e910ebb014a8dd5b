# Each target first installs what it needs into VENV. docs/install.md describes them.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip --quiet --disable-pip-version-check
# The folders count too, so that removing a file rebuilds the wheel.
SOURCES := $(shell find src -name __pycache__ -prune -o -print) \
	meson.build meson.options pyproject.toml README.md LICENSE
WHEEL = $$(echo $(VENV)/wheel/*.whl)
# The tests contact no host, so the networks are fetched before they start.
NETWORKS = VFR_MODELS="$$($(BIN)/python tools/fetch_networks.py $(VENV)/networks)" && export VFR_MODELS &&
BENCHMARKS ?= benchmarks/bench_*.py

.PHONY: demo test docs lint bench bench-save bench-compare test-installs test-oldest test-sanitizers

# The paths go through the environment unexpanded, so any character in them stays text.
unexport PEOPLE VIDEO
demo: export DEMO_PEOPLE := $(value PEOPLE)
demo: export DEMO_VIDEO := $(value VIDEO)
demo: $(VENV)/extra-demo
	@$(BIN)/python examples/demo.py $${DEMO_PEOPLE:+"$$DEMO_PEOPLE"} $${DEMO_VIDEO:+"$$DEMO_VIDEO"}

test: lint docs
	$(NETWORKS) tests/install/clean.sh $(PYTHON) $(WHEEL) $(BIN)/pytest && \
	$(BIN)/pytest --wheel=$(WHEEL) $(TESTS)

docs: $(VENV)/extra-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going --fresh-env docs build/docs

lint: $(VENV)/extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/extra-bench
	$(BIN)/python benchmarks/speed.py

bench-save: $(VENV)/extra-bench
	$(BIN)/pytest $(BENCHMARKS) --benchmark-autosave

bench-compare: $(VENV)/extra-bench
	$(BIN)/pytest $(BENCHMARKS) --benchmark-compare

# The sdist and the git URL hold the last commit, not the working tree.
test-installs: $(VENV)/extra-test
	$(PIP) install build
	rm -rf $(VENV)/sdist
	$(BIN)/python -m build --sdist --outdir $(VENV)/sdist
	tests/install/clean.sh $(PYTHON) $(VENV)/sdist/*.tar.gz $(BIN)/pytest
	tests/install/clean.sh $(PYTHON) "git+file://$$(pwd | sed 's/ /%20/g')@$$(git rev-parse HEAD)" $(BIN)/pytest

# pip cannot resolve to the lowest versions.
test-oldest: $(VENV)/built
	$(PIP) install uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/oldest
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest --compile-bytecode --resolution lowest-direct \
		--requirements pyproject.toml --extra test $(WHEEL)
	$(VENV)/oldest/bin/pytest --wheel=$(WHEEL) $(TESTS)

# For GCC on Linux. Python itself is not instrumented, so the runtime is preloaded and leaks are not counted.
# An index error in a `noexcept` function is only a warning, and a report that pytest captures dies with it.
test-sanitizers: $(VENV)/extra-test
	$(PIP) install --no-deps --upgrade --target $(VENV)/sanitized . -Csetup-args=-Dboundscheck=true \
		-Csetup-args=-Db_sanitize=address,undefined -Csetup-args=-Dbuildtype=debugoptimized
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)" \
		ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1 PYTHONMALLOC=malloc \
		PYTHONPATH="$$(cd $(VENV)/sanitized && pwd)" $(BIN)/pytest --capture=sys \
		-W error::pytest.PytestUnraisableExceptionWarning $(or $(TESTS),-m kernel)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Set PYTHON to Python 3.14.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: $(SOURCES) | $(BIN)/pip
	@echo "Building vfr..."
	@rm -rf $(VENV)/wheel
	@$(PIP) wheel --no-deps --wheel-dir $(VENV)/wheel .
	@$(PIP) install --no-deps --force-reinstall $(WHEEL)
	@touch $@

$(VENV)/extra-%: $(VENV)/built
	@echo "Installing the dependencies of vfr[$*] into $(VENV)..."
	@$(PIP) install "$(WHEEL)[$*]"
	@touch $@

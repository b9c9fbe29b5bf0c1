PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: setup test lint sanitize constraints clean

setup: $(INSTALLED)

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# An editable install follows the Python source, but the C core must be built again.
$(INSTALLED): pyproject.toml constraints.txt CMakeLists.txt $(shell find csrc -type f) | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt \
		--compile-bytecode --reinstall-package relgaze --editable '.[dev]'
	touch $@

test: setup
	$(BIN)/python -m pytest --numprocesses auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests of the C, under address and undefined-behaviour sanitizers, with AVX-512 in software.
# It needs GCC and SIMDe's headers. Python itself keeps memory at exit, so leaks are not sought.
sanitize: setup
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target build/checked --no-deps --reinstall \
		-C cmake.define.RELGAZE_CHECKED=ON -C cmake.define.RELGAZE_EMULATE_AVX512=ON \
		-C install.strip=false .
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -m pytest -p tests.checked_core --capture=sys \
		$$(grep -rl --include='test_*.py' mark.c_core tests) -m c_core

constraints: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

clean:
	rm -rf $(VENV) build dist

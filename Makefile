PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --constraints constraints.txt
BUILT_FROM := pyproject.toml constraints.txt CMakeLists.txt $(shell find csrc -type f)

# Without its compiled files, Python takes several times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test setup lint sanitize config constraints clean

demo: $(VENV)/has-core
	$(BIN)/relgaze demo

test: setup
	-@scripts/install-window-packages
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

setup: $(VENV)/has-dev $(VENV)/has-tobii

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# An editable install follows the Python source, but the C core must be built again.
$(VENV)/has-core: $(BUILT_FROM) | $(BIN)/uv
	$(INSTALL) --python $(BIN)/python --reinstall-package relgaze --editable .
	touch $@

$(VENV)/has-dev: $(VENV)/has-core
	$(INSTALL) --python $(BIN)/python --requirements pyproject.toml --extra dev
	touch $@

# Tobii's SDK exists for Python 3.10 alone. Tests compare their fake with it, or skip without it.
$(VENV)/has-tobii: constraints.txt | $(BIN)/uv
	-PYENV_VERSION=3.10 $(BIN)/uv venv --quiet --clear --python 3.10 $(VENV)/tobii \
		&& $(INSTALL) --python $(VENV)/tobii tobii-research && touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/default_config.py | diff config.yaml -

# The tests of the C, under address and undefined-behaviour sanitizers, with AVX-512 in software.
# It needs GCC and SIMDe's headers. Python itself keeps memory at exit, so leaks are not sought.
sanitize: setup
	$(INSTALL) --python $(BIN)/python --target build/checked --no-deps --reinstall \
		-C cmake.define.RELGAZE_CHECKED=ON -C cmake.define.RELGAZE_EMULATE_AVX512=ON \
		-C install.strip=false .
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -m pytest -p tests.checked_core --capture=sys \
		$$(grep -rl --include='test_*.py' mark.c_core tests) -m c_core

config: $(VENV)/has-core
	$(BIN)/python scripts/default_config.py > config.yaml.new && mv config.yaml.new config.yaml

constraints: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

clean:
	rm -rf $(VENV) build dist

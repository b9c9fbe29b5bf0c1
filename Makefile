PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --constraints constraints.txt
# The oldest Python that relgaze takes. pyenv offers it only when it is named.
UV_3_10 = PYENV_VERSION=3.10 $(BIN)/uv $(1) --quiet --python 3.10
PYTEST := -m pytest --numprocesses auto --dist loadfile
BUILT_FROM := pyproject.toml constraints.txt CMakeLists.txt $(shell find csrc -type f)

# Without its compiled files, Python takes several times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test setup lint lint-workflows sanitize windows test-wine dist test-wheel test-oldest \
	docs reference config constraints clean

demo: $(VENV)/has-core
	$(BIN)/relgaze demo

test: setup
	-@scripts/install-window-packages
	$(BIN)/python $(PYTEST)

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

$(VENV)/has-docs: $(VENV)/has-core
	$(INSTALL) --python $(BIN)/python --requirements pyproject.toml --extra docs
	touch $@

# Tobii's SDK exists for Python 3.10 alone. Tests compare their fake with it, or skip without it.
$(VENV)/has-tobii: constraints.txt | $(BIN)/uv
	-$(call UV_3_10,venv) --clear $(VENV)/tobii \
		&& $(INSTALL) --python $(VENV)/tobii tobii-research && touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/default_config.py | diff config.yaml -

lint-workflows: build/actionlint/bin/actionlint
	$<

build/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix "$(CURDIR)/build/actionlint" \
		--override-channels --channel conda-forge actionlint=1.7.12

# The tests of the C, under address and undefined-behaviour sanitizers, with AVX-512 in software.
# It needs GCC and SIMDe's headers. Python itself keeps memory at exit, so leaks are not sought.
sanitize: setup
	$(INSTALL) --python $(BIN)/python --target build/checked --no-deps --reinstall \
		-C cmake.define.RELGAZE_CHECKED=ON -C cmake.define.RELGAZE_EMULATE_AVX512=ON \
		-C install.strip=false .
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 $(BIN)/python -m pytest -p tests.checked_core --capture=sys \
		$$(grep -rl --include='test_*.py' mark.c_core tests) -m c_core

windows:
	scripts/cross-compile

# The C kernels, the store, the journal, held files, killed sessions, text shaping and an EDF.
WINE_TESTS ?= $(shell grep -rl --include='test_*.py' 'pytestmark.*c_core' tests) tests/data/store \
	tests/data/test_files.py tests/data/test_held_files.py tests/experiment/test_recorder.py \
	tests/experiment/test_crashes.py tests/stimuli/test_layouts.py \
	tests/data/readers/eyelink/test_real_recordings.py::test_the_edf_agrees_with_its_asc

# Without -B, pytest would leave compiled tests with Windows's paths for `make test-wheel` to find.
test-wine: windows | $(BIN)/uv
	timeout --foreground --verbose 600 scripts/set-up-wine $(BIN)/uv
	scripts/wine-python -u scripts/smoke_test.py
	scripts/wine-python -B -m pytest -p no:cacheprovider $(WINE_TESTS)

# uv builds the wheel from the source archive, not from the checkout.
dist: | $(BIN)/uv
	rm -rf dist
	$(call UV_3_10,build)
	$(BIN)/python scripts/check_archives.py dist

# Begins a recipe with an empty Python 3.10 outside the checkout, in $$python, and removes it after.
OUTSIDE = set -e; outside=$$(mktemp -d); trap 'rm -rf "$$outside"' EXIT; \
	$(call UV_3_10,venv) "$$outside"; python="$$outside/bin/python"; wheel=$$(ls dist/*.whl)

# Those that lean most on pandas: tables in, through the analysis and the models' features, and out.
WHEEL_TESTS ?= $(addprefix tests/,data analysis stimuli study plot models/features models/evaluation \
	workflows/exporting workflows/test_exclusions.py workflows/test_old_models.py \
	workflows/test_methods.py workflows/test_corrections.py test_old_studies.py \
	test_files_as_saved.py cli/test_every_route.py cli/test_import.py cli/test_study_annotate.py)

# The wheel, first with its own dependencies alone, then under the tests. Python 3.10 has pandas 2.
# To fit CI's time it runs only WHEEL_TESTS, less those marked `external` or `long`.
test-wheel: dist
	$(OUTSIDE); \
	$(INSTALL) --python "$$python" "$$wheel"; \
	"$$python" scripts/smoke_test.py; \
	$(INSTALL) --python "$$python" "$$wheel[dev]" "pandas<3"; \
	"$$python" $(PYTEST) -m "not external and not long" $(WHEEL_TESTS)

# The wheel, with each direct dependency at the lower bound that pyproject.toml gives it.
test-oldest: dist
	$(OUTSIDE); \
	$(BIN)/uv pip install --python "$$python" --resolution lowest-direct --requirements pyproject.toml; \
	$(BIN)/uv pip install --python "$$python" --no-deps "$$wheel"; \
	"$$python" scripts/smoke_test.py

# The manual as a site, in build/site. A link that leads nowhere fails the build.
docs: $(VENV)/has-docs
	$(BIN)/mkdocs build --strict

reference: $(VENV)/has-core
	$(BIN)/python -m scripts.reference

config: $(VENV)/has-core
	$(BIN)/python scripts/default_config.py > config.yaml.new && mv config.yaml.new config.yaml

constraints: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

clean:
	rm -rf $(VENV) build dist

# Builds the wheels on each system, and tests them on real Windows and macOS. .ci/run tests Linux.
name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  source:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - run: make dist
      - uses: actions/upload-artifact@v5
        with:
          name: source
          path: dist/*.tar.gz
          if-no-files-found: error

  # Each wheel is built from the source archive, and must pass the smoke test.
  wheels:
    needs: source
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, macos-15-intel, ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: source
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pipx run cibuildwheel==4.4.0 --archs native relgaze-*.tar.gz
        shell: bash
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  tests:
    needs: wheels
    # One system's failure to build leaves the others to be tested.
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        # The one that Tobii's SDK takes, and the newest.
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse
      - name: Install the wheel
        env:
          VERSION: ${{ matrix.python }}
        run: |
          wheel=$(echo wheelhouse/*-cp"${VERSION/./}"-*.whl)
          python -m pip install --prefer-binary "${wheel}[dev]"
      - name: Run the tests that need no window, browser, R or SDK
        env:
          # The real recordings are not in the repository, so their tests must be free to skip.
          CI: "false"
        run: python -m pytest --numprocesses auto --dist loadfile -m "not external"

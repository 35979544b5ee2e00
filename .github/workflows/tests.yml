name: Tests
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, python: "3.11" }
          - { system: ubuntu-24.04, python: "3.14" }
          - { system: windows-2025, python: "3.13" }
          - { system: macos-26, python: "3.13" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "${{ matrix.python }}" }
      - if: runner.os == 'Linux'
        run: >
          sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libxkbcommon-x11-0
          libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 xvfb xdotool
      - run: python packaging/bootstrap.py test -q

  pytorch:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-2025, python: .venv/Scripts/python }
          - { system: macos-26, python: .venv/bin/python }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "3.13" }
      - run: python packaging/bootstrap.py templates
      - run: ${{ matrix.python }} -m pip install -c packaging/requirements.txt torch
        shell: bash
      - run: python packaging/bootstrap.py test -q tests/engine

name: Desktop bundles
on:
  workflow_dispatch:
  push:
    tags: ["v*"]

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, program: dist/convas/convas }
          - { system: windows-2025, program: dist/convas/convas.exe }
          - { system: macos-26, program: dist/Convas.app/Contents/MacOS/convas }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "3.12" }
      - if: runner.os == 'Linux'
        run: >
          sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libxkbcommon-x11-0
          libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
      - run: pip install -c packaging/requirements.txt . pyinstaller
      - run: python packaging/desktop/bundle.py
      - run: python packaging/smoke_test.py ${{ matrix.program }}
        env: { QT_QPA_PLATFORM: offscreen }
      - uses: actions/upload-artifact@v6
        with: { name: "${{ matrix.system }}", path: dist/convas-* }

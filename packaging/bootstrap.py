"""Sets Convas up on a machine that has only Python, then opens it or runs its tests.

    python3 packaging/bootstrap.py             opens the app
    python3 packaging/bootstrap.py test        runs the tests
    python3 packaging/bootstrap.py gpu         adds the packages that reach the GPU
    python3 packaging/bootstrap.py COMMAND     runs a command, such as `doctor`

On Windows, write `py` for `python3`. It installs into `.venv` and `.uv` in this checkout, except
for Qt's system libraries on Linux.
"""

import sys

if __name__ == "__main__":  # This file is so plain that any Python gets as far as the message.
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("This Python is too old. Install Python 3.13, and run this with it.")
    from set_up.main import main

    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to go on.")

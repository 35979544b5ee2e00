"""The `convas` command: picks window, command or worker before anything heavy is imported."""

import multiprocessing
import sys
from pathlib import Path


def main() -> None:
    multiprocessing.freeze_support()
    arguments = sys.argv[1:]
    if arguments[:1] == ["--worker"]:
        from engine.worker.server import main as serve

        serve()
    elif not arguments or (len(arguments) == 1 and _is_a_file(arguments[0])):
        from gui.app import run

        sys.exit(run(Path(arguments[0]) if arguments else None))
    else:
        from engine.cli.main import main as command

        sys.exit(command(arguments))


def _is_a_file(argument: str) -> bool:
    return not argument.startswith("-") and bool(
        Path(argument).suffix or Path(argument).parent.name
    )

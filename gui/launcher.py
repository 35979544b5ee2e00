"""The `convas` command: picks window, command or worker before anything heavy is imported."""

import multiprocessing
import sys
from pathlib import Path

from engine.base.repair import damaged_installation


def main() -> None:
    multiprocessing.freeze_support()
    try:
        _start(sys.argv[1:])
    except ImportError as error:
        sys.exit(damaged_installation(error))


def _start(arguments: list[str]) -> None:
    if arguments[:1] == ["--worker"]:
        from engine.worker.server import main as serve

        serve()
    elif arguments[:1] == ["--watchdog"]:
        from engine.system.watchdog import main as watch

        watch()
    elif not arguments or (len(arguments) == 1 and _is_a_file(arguments[0])):
        from gui.app import run

        sys.exit(run(Path(arguments[0]) if arguments else None))
    else:
        from engine.cli.main import main as command

        sys.exit(command(arguments))


def _is_a_file(argument: str) -> bool:
    from engine.cli.arguments import COMMANDS

    path = Path(argument)
    if argument in COMMANDS or argument.startswith("-"):
        return False
    return bool(path.suffix or path.parent.name or path.exists())

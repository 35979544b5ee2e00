"""Runs one command, and turns its outcome into text or JSON and an exit status."""

import io
import json
import sys
import traceback
from importlib import metadata

from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.base.progress import Cancelled
from engine.base.repair import damaged_installation
from engine.cli import model_commands, project_commands, training_commands
from engine.cli.arguments import parser
from engine.system.processes import log_file

_COMMANDS = vars(project_commands) | vars(training_commands) | vars(model_commands)


def main(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Into a pipe or a file, Windows would write its local code page.
            stream.reconfigure(
                encoding="utf-8" if sys.platform == "win32" else None, errors="backslashreplace"
            )
    try:
        options = parser().parse_args(arguments)
        if not options.command:
            print(
                f"Convas {metadata.version('convas')}"
                if options.version
                else parser().format_help()
            )
            return 0
        reply = _COMMANDS[f"run_{options.command.replace('-', '_')}"](options)
        print(json.dumps(reply.facts, allow_nan=False) if options.json else reply.text())
        return int(reply.status)
    except BrokenPipeError:
        return 1
    except (KeyboardInterrupt, Cancelled):
        message, status = "Cancelled.", 1
    except (
        InputError,
        ValidationError,
        FileNotFoundError,
        PermissionError,
        IsADirectoryError,
        NotADirectoryError,
    ) as error:
        message, status = explain(error), 2
    except ImportError as error:
        message, status = damaged_installation(error), 1
    except Exception as error:
        with log_file().open("a", encoding="utf-8") as log:
            traceback.print_exception(error, file=log)
        message, status = f"{explain(error)} The details are in {log_file()}.", 1
    print(message, file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    return status

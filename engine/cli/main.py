"""Runs one command, and turns its outcome into text or JSON and an exit status."""

import io
import json
import sys
import traceback
from importlib import import_module, metadata

from engine.cli.arguments import parser

_MODULES = {
    **dict.fromkeys(("templates", "new", "import", "check", "set", "data"), "project_commands"),
    **dict.fromkeys(("train", "find-rate", "study", "doctor"), "training_commands"),
    **dict.fromkeys(("evaluate", "export", "predict"), "model_commands"),
}


def main(arguments: list[str]) -> int:
    from pydantic import ValidationError

    from engine.errors import InputError, explain
    from engine.processes import log_file
    from engine.progress import Cancelled

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = parser().parse_args(arguments)
        if not options.command:
            print(
                f"Convas {metadata.version('convas')}"
                if options.version
                else parser().format_help()
            )
            return 0
        commands = import_module(f"engine.cli.{_MODULES[options.command]}")
        reply = getattr(commands, f"run_{options.command.replace('-', '_')}")(options)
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
    except Exception as error:
        with log_file().open("a", encoding="utf-8") as log:
            traceback.print_exception(error, file=log)
        message, status = f"{explain(error)} The details are in {log_file()}.", 1
    print(message, file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    return status

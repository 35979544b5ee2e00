"""The commands and their options. Scripts rely on these names."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from engine.base.errors import InputError
from engine.cli.column_choices import CHOICES
from engine.project.data import MOST_COST
from engine.tasks import TASKS

COMMANDS = {
    "templates": "list the ready-made projects",
    "data": "show what a data source holds, and what is wrong with it",
    "new": "make a project",
    "import": "make a project of a .keras or .h5 model",
    "check": "show a project's layers and problems",
    "set": "change a project's settings",
    "train": "train a project",
    "find-rate": "suggest a learning rate",
    "evaluate": "score a trained model",
    "study": "cross-validate, compare variants or search",
    "export": "write a trained model as .onnx, .keras, .py, .ipynb, .html, .md or .csv",
    "predict": "run a model on images, folders, tables, arrays or strokes",
    "doctor": "show the devices and versions, and why a GPU is not in use",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text}")
    return int(text)


def cost(text: str) -> float:
    if not 0 < float(text) <= MOST_COST:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most {MOST_COST:g}, not {text}")
    return float(text)


def parser() -> Parser:
    main = Parser(
        prog="convas",
        description="`convas [PROJECT]` opens the window. These commands need no display.",
    )
    main.add_argument("--json", action="store_true", help="print one JSON object")
    main.add_argument("--version", action="store_true", help="print the version")
    choices = main.add_subparsers(dest="command", metavar="COMMAND")
    commands = {
        name: choices.add_parser(name, help=text, description=text)
        for name, text in COMMANDS.items()
    }

    def option(names: str, *flags: str, **settings: Any) -> None:
        for name in names.split() or COMMANDS:
            commands[name].add_argument(*flags, **settings)

    option(
        "", "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
    )
    option("data", "data", metavar="SOURCE", help="a built-in name, a file or a folder")
    option("import", "model", type=Path, metavar="MODEL")
    option(
        "import",
        "--pixels",
        type=float,
        nargs=2,
        metavar=("BLACK", "WHITE"),
        help="the range that an image model takes, such as -1 1, 0 1 or 0 255",
    )
    option(
        "new import check set train find-rate evaluate study export",
        "project",
        type=Path,
        metavar="PROJECT",
    )
    option("set", "set", nargs="*", metavar="NAME=VALUE")
    option("export", "out", type=Path, metavar="OUT")
    option("predict", "model", metavar="MODEL", help="a project, an .onnx file, or `digits`")
    option("predict", "inputs", type=Path, nargs="+", metavar="INPUT")
    option(
        "new", "--template", metavar="NAME", help="without one, a network is suggested for the data"
    )
    option("new import", "--data", metavar="SOURCE")
    option("new data", "--test", metavar="SOURCE", help="separate test data")
    option("new data import", "--target", metavar="COLUMN", help="the column to predict")
    option(
        "new data set",
        "--column",
        action="append",
        default=[],
        metavar="NAME=CHOICE",
        help=f"overrule a guess: {CHOICES}",
    )
    option("new data", "--task", choices=[*TASKS])
    option("new", "--from-scratch", action="store_true", help="do not suggest a pretrained network")
    option("new import", "--force", action="store_true", help="replace an existing project file")
    option(
        "new data train",
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting",
    )
    option("check", "--settings", action="store_true", help="list every setting's name and value")
    option("check", "--code", action="store_true", help="print the network as Keras code")
    option("train study", "--epochs", type=positive, metavar="N")
    option("train study", "--seed", type=int, metavar="N")
    option(
        "train study find-rate",
        "--device",
        default="auto",
        metavar="D",
        help="auto, cpu, gpu, gpu:1, …",
    )
    option("train study", "--resume", action="store_true", help="go on with the latest one")
    option("train study", "--cluster", metavar="ADDRESS", help="a Dask scheduler to run on")
    option("train export predict", "--run", metavar="ID", help="instead of the latest run")
    option(
        "evaluate",
        "--run",
        action="append",
        default=[],
        metavar="ID",
        help="instead of the latest run; give it again, or as 1,2, for several side by side",
    )
    option("evaluate", "--on", metavar="SOURCE", help="score any labelled file or folder")
    option("evaluate", "--part", choices=("training", "train", "validation", "test"))
    option(
        "evaluate",
        "--threshold",
        type=float,
        help="keep this threshold, in the model and the project, first",
    )
    option(
        "evaluate",
        "--costs",
        type=cost,
        nargs=2,
        metavar=("FALSE_ALARM", "MISS"),
        help="keep the threshold that is cheapest on validation data, and the costs for later runs",
    )
    option(
        "evaluate",
        "--importance",
        action="store_true",
        help="add each column's permutation importance, and its effect on the answer",
    )
    option("predict", "--explain", action="store_true", help="add each column's effect on each row")
    option("study", "--folds", type=positive, metavar="K")
    option("study", "--repeats", type=positive, default=1, metavar="N")
    option(
        "study",
        "--vary",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=A,B",
        help="join names with + to change them together",
    )
    option("study", "--search", type=positive, metavar="TRIALS")
    option(
        "study",
        "--range",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="what a search may try",
    )
    option("study", "--minutes", type=float, help="a search's time limit")
    option(
        "study",
        "--retrain",
        action="store_true",
        help="train the winner on all training data, and test it",
    )
    option(
        "export",
        "--network-only",
        action="store_true",
        help="ONNX of the bare network, for strict runtimes",
    )
    option(
        "export", "--batch", type=positive, metavar="N", help="fix the bare network's batch size"
    )
    option("export", "--int8", action="store_true", help="ONNX in 8 bits")
    option(
        "predict",
        "--output",
        "-o",
        type=Path,
        metavar="CSV",
        help="write the predictions to this file",
    )
    return main

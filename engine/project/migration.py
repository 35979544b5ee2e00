"""From what released versions stored to today's format.

Files are upgraded in memory as they are read. So the originals stay as they are until a change
replaces them whole, and a read-only folder opens too. What was never stored, such as a run's
roster, cannot be made here: the code that reads it allows for its absence.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def project(content: Json, path: Path) -> Json:
    """Format 1 had one nameless input, and kept a chosen threshold in the run alone.

    It also took images without labels for denoising, which now has to be chosen.
    """
    if content.get("version", 1) != 1:
        return content
    upgraded = content | {"version": 2}
    with suppress(AttributeError, TypeError):  # it is damaged, which validation will say
        old, data = content.get("signature", {}), content.get("data", {})
        signature = {name: old[name] for name in ("classes", "samples") if name in old}
        signature |= {"task_name": old.get("task", "classification"), "inputs": _inputs(old)}
        if signature["task_name"] == "denoising" and not data.get("task"):
            data = data | {"task": "denoising"}
        data = data | {"table": _detecting(data.get("table", {}))}
        upgraded |= {"signature": signature, "data": {"threshold": _threshold(data, path)} | data}
    return upgraded


def record(content: Json, folder: Path) -> Json:
    """Format 1 named a run's parent only among its settings."""
    if content.get("version", 1) != 1:
        return content
    parent = _read(folder / "project.convas").get("training", {}).get("start_from")
    return {"parent": parent} | content | {"version": 2}


def interface(content: Json) -> Json:
    """Of a run, or inside an exported ONNX file. Format 1 had the makings of a schema in it."""
    if "source_schema" in content:
        return content
    kind, task, target = content["kind"], content["task"], content.get("target")
    values, time = content.get("value_columns", []), content.get("date_column")
    used = dict.fromkeys(values, "number")
    form = {"images": "pixels" if values else "files", "series": "series", "table": "records"}[kind]
    if kind == "table":
        used = {each["name"]: each["type"] for each in content["inputs"]}
    columns = dict.fromkeys(content.get("table_columns", []), "text") | used
    columns |= {time: "date"} if time else {}
    if target in columns and task in ("regression", "forecast", "classification", "anomaly"):
        columns[target] = "category" if content.get("labels") else "number"
    layout = {
        "kind": kind,
        "form": "windows" if task == "forecast" else form,
        "columns": list(used),
        "time_column": time,
        "shape": content["shape"],
        "fit": "ink" if content.get("drawn") else "",
    }
    schema = {"task_name": task, "inputs": {"input": layout}, "target": target, "columns": columns}
    if target and "-" in content.get("labels", ()):
        schema["formats"] = {target: {"kept": ["-"]}}
    kept = ("labels", "positive", "threshold", "one_at_a_time", "run")
    return {name: content[name] for name in kept if name in content} | {
        "inputs": _inputs(content),
        "ports": content["inputs"],
        "source_schema": schema | {"reading": _detecting(content.get("reading", {}))},
    }


def findings(content: Json) -> Json:
    """Format 1 made other folds."""
    if "version" in content:
        return content
    unfinished = bool(content["plan"]["folds"]) and not content["finished"]
    return content | {"version": 2, "starts_over": unfinished}


def _detecting(reading: Json) -> Json:
    """Format 1 had no setting for the encoding, and chose among all."""
    return {"encoding": "detect"} | reading


def _inputs(old: Json) -> Json:
    kind, shape = old.get("kind", "images"), old.get("shape", (28, 28, 1))
    flags = {"pixels": kind == "images", "drawn": old.get("drawn", False)}
    return {"input": {"kind": kind, "shape": shape, **flags}}


def _threshold(data: Json, path: Path) -> float | None:
    """The latest model's, if it was chosen and is about the same question."""
    for weights in sorted(path.with_suffix(".runs").glob("[0-9]*/weights.npz"))[-1:]:
        model = _read(weights.with_name("interface.json"))
        then = _read(weights.with_name("project.convas")).get("data", {})
        same = all(data.get(name) == then.get(name) for name in ("target", "positive"))
        if same and model.get("task") == "classification" and model.get("threshold") != 0.5:
            return model.get("threshold")
    return None


def _read(path: Path) -> Json:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}

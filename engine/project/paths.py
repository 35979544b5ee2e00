"""Any setting by its name, such as `training.epochs`, `data.split.test` or `dropout_1.rate`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.base.settings import Settings
from engine.project import edits
from engine.project.data import ColumnChoice
from engine.project.document import Document

_TEXT_SETTINGS = ("target", "positive", "group", "sheet", "start_from")


def settings_of(document: Document) -> dict[str, Any]:
    found = {**dict(_leaves("training", document.training)), **dict(_leaves("data", document.data))}
    for node in document.nodes:
        found |= {f"{node.id}.enabled": node.enabled, **dict(_leaves(node.id, node.layer))}
    return found


def with_settings(document: Document, values: Mapping[str, Any]) -> Document:
    before = document
    for path, value in values.items():
        if path not in settings_of(document):
            raise InputError(
                f"There is no setting {path}. `convas check --settings` lists them all."
            )
        owner, *names = path.split(".")
        value = _as_text(value) if names[-1] in _TEXT_SETTINGS else value
        if path == "data.split.group":
            value = {None: "", "auto": None}.get(value, value)
        try:
            if owner in ("training", "data"):
                document = document.changed(
                    **{owner: _changed(getattr(document, owner), names, value)}
                )
            elif names == ["enabled"]:
                document = edits.update(document, [owner], enabled=value)
            else:
                document = edits.configure(document, owner, **{names[0]: value})
        except ValidationError as error:
            raise InputError(f"{path} cannot be {json.dumps(value)} ({explain(error)}).") from error
    chosen = {
        name: getattr(document.data, name)
        for name in ("target", "task", "positive", "threshold", "costs")
        if f"data.{name}" in values
    }
    others = edits.set_data(document, **{name: getattr(before.data, name) for name in chosen})
    return edits.choose_for_data(others, **chosen)


def parse_value(text: str) -> Any:
    """JSON where it is, such as 0.5, true or [3, 5]. Otherwise the text itself."""
    try:
        return json.loads({"off": "false", "on": "true", "none": "null"}.get(text, text))
    except ValueError:
        return text


def parse_values(text: str) -> list[Any]:
    return [parse_value(each.strip()) for each in text.split(",")]


def differences(first: Document, second: Document) -> dict[str, tuple[Any, Any]]:
    """A layer that only one of them has is listed once, not setting by setting."""
    ours, theirs = settings_of(first), settings_of(second)
    found = {
        path: (ours[path], theirs[path])
        for path in ours
        if theirs.get(path, ours[path]) != ours[path]
    }
    if found.pop("data.columns", None):
        for name in {**first.data.columns, **second.data.columns}:
            old, new = ((e.data.columns.get(name) or ColumnChoice()).words for e in (first, second))
            found |= {f"data.columns.{name}": (old, new)} if old != new else {}
    nodes = [{node.id: node for node in each.nodes} for each in (first, second)]
    for node_id in {**nodes[0], **nodes[1]}:
        a, b = (each.get(node_id) for each in nodes)
        if not (a and b):
            found[node_id] = (a and a.title, b and b.title)
    if nodes[0].keys() == nodes[1].keys() and set(first.wires()) != set(second.wires()):
        found["wiring"] = (", ".join(nodes[0]), ", ".join(nodes[1]))
    return found


def _as_text(value: Any) -> Any:
    """For a column, class or run whose name looks like a number."""
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _leaves(path: str, settings: Settings) -> Iterator[tuple[str, Any]]:
    for name, value in settings:
        if name == "source_schema":
            yield f"{path}.{name}", None  # it is no choice, but can be cleared to guess again
        elif isinstance(value, Settings):
            yield from _leaves(f"{path}.{name}", value)
        else:
            yield f"{path}.{name}", value


def _changed(settings: Settings, names: list[str], value: Any) -> Settings:
    first, *rest = names
    return settings.changed(
        **{first: _changed(getattr(settings, first), rest, value) if rest else value}
    )

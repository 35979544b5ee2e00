"""Commands that make and inspect projects."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from engine.base.downloads import fetch
from engine.base.errors import InputError
from engine.base.progress import silent
from engine.base.storage import check_name
from engine.cli.column_choices import with_columns
from engine.cli.terminal import (
    Reply,
    as_text,
    assignments,
    do,
    note,
    opened,
    settings_in,
    source_of,
)
from engine.data.decoding.layout import plain_name
from engine.data.summary import Summary
from engine.export.code import IMPORTS, model_lines
from engine.importing.scaling import scaling_card
from engine.layers.pretrained import BACKBONES, Pretrained
from engine.project import edits, file, templates
from engine.project.checks import checked, problems
from engine.project.data import Data
from engine.project.document import Document
from engine.project.graph import trace
from engine.project.paths import settings_of, with_settings
from engine.results.tables import layer_table
from engine.runs.projects import aside_in_words, create_project
from engine.sources.suggest import has_pretrained_weights, suggest, suits_pretrained
from engine.worker import jobs


def run_templates(options: Namespace) -> Reply:
    listed = templates.descriptions()
    facts = [{"name": name, "description": text} for name, text in listed.items()]
    return Reply({"templates": facts}, lambda: as_text(list(listed.items())))


def run_data(options: Namespace) -> Reply:
    summary = _describe_as_asked(_with_data(Document(), options), options)
    signature = summary.signature
    facts = {
        "samples": signature.samples,
        "task": signature.task_name,
        "kind": signature.main.kind,
        "shape": signature.shape,
        "target": summary.target,
        "group": summary.source_schema and summary.source_schema.group,
        "classes": signature.classes,
        "class_counts": summary.class_counts,
        "parts": dict(zip(("training", "validation", "test"), summary.sets, strict=True)),
        "columns": [each.model_dump(exclude={"histogram"}) for each in summary.columns],
        "findings": [each.model_dump() for each in summary.findings],
    }

    def text() -> str:
        lines = [
            f"{signature.samples:,} samples, for {signature.task_name}"
            + (f" of {summary.target}" if summary.target else "")
        ]
        lines.append("Training {:,}, validation {:,}, test {:,}".format(*summary.sets))
        classes = list(zip(signature.classes, summary.class_counts, strict=True))
        columns = [
            (
                c.name,
                c.type,
                c.missing,
                c.role,
                c.spread,
                c.read_as,
            )
            for c in summary.columns
        ]
        lines += ["", as_text([("Class", "Samples"), *classes[:50]])] if classes else []
        lines += (
            [
                "",
                as_text(
                    [("Column", "Type", "Missing", "Role", "Values", "Read as"), *columns[:50]]
                ),
            ]
            if columns
            else []
        )
        return "\n".join([*lines, "", *(each.message for each in summary.findings)]).rstrip()

    return Reply(facts, text)


def run_new(options: Namespace) -> Reply:
    path = _free_path(options)
    document = _with_data(
        templates.template(options.template or "digits")
        if options.template or not options.data
        else Document(),
        options,
    )
    changes = options.data or options.test or options.task or options.target or options.column
    if changes or (options.set and document.data.source):
        summary = _describe_as_asked(document, options)
        document = edits.as_read(document, summary.signature, summary.source_schema)
        if options.data and not options.template:
            document = suggest(
                document,
                summary,
                not options.from_scratch and suits_pretrained(summary) and _got_pretrained(),
            )
        document = edits.set_data(document, target=summary.target)
        for finding in summary.findings:
            note(finding.message)
    document, set_aside = create_project(with_settings(document, settings_in(options)), path)
    note(aside_in_words(set_aside))
    return _overview(document, path)


def run_import(options: Namespace) -> Reply:
    path = _free_path(options)
    job = jobs.Import(
        model=options.model,
        project=path,
        source=source_of(options.data),
        target=options.target,
        pixels=options.pixels,
    )
    imported = do(job)
    overview = _overview(imported.document, path)
    remarks = [*imported.remarks]
    if scaling_card(imported.document) and not options.pixels:
        remarks.append(
            "If that is wrong, import it with --pixels BLACK WHITE, "
            "or set input_scaling.scale and input_scaling.offset."
        )
    note(aside_in_words(imported.set_aside))
    # After the table of layers, which can be long.
    return Reply(
        overview.facts | {"remarks": imported.remarks},
        lambda: "\n".join([overview.text(), *remarks]),
    )


def run_set(options: Namespace) -> Reply:
    path, before = opened(options.project)
    if not (options.set or options.column):
        raise InputError("Say what to change, as NAME=VALUE or with --column.")
    document = before.changed(data=with_columns(before.data, options.column))
    document = edits.succeeding(before, with_settings(document, settings_in(options)))
    if document.data != before.data and document.data.source:
        summary = _describe(document, path)
        _check_names(document.data.columns.keys() - before.data.columns.keys(), summary)
        note(_changes(summary))
        document = edits.as_read(document, summary.signature, summary.source_schema)
    file.save(document, path)
    if scaling_card(document) != scaling_card(before):
        note(do(jobs.FollowScaling(project=path, document=document)).in_words)
    return _overview(document, path)


def run_check(options: Namespace) -> Reply:
    path, document = opened(options.project)

    if options.settings:
        values = {
            name: value
            for name, value in settings_of(document).items()
            if not isinstance(value, dict)
        }
        return Reply(
            {"settings": values},
            lambda: as_text([(name, str(value)) for name, value in values.items()]),
        )
    if options.code:
        graph = checked(document, to_train=False)
        code = "\n".join([IMPORTS, "", *(line.text for line in model_lines(graph))])
        return Reply({"code": code}, lambda: code)
    try:
        if Path(document.data.source).is_file():
            return _overview(document, path, changes=_changes(_describe(document, path)))
    except InputError as error:
        return _overview(document, path, str(error))
    return _overview(document, path)


def _overview(document: Document, path: Path, unreadable: str = "", changes: str = "") -> Reply:
    """`unreadable` says why the data cannot be read, and `changes` how its columns have changed."""
    graph = trace(document)
    sources = map(Path, (document.data.source, document.data.test_source))
    gone = [f"There is no data at {s}." for s in sources if s.is_absolute() and not s.exists()]
    found: list[dict[str, str | None]] = [
        {"severity": "error", "message": message, "fix": None}
        for message in gone or filter(None, [unreadable])
    ]
    found += [{"severity": "advice", "message": changes, "fix": None}] if changes else []
    found += [
        {"severity": p.severity, "message": p.message, "fix": p.fix.label if p.fix else None}
        for p in problems(graph)
    ]
    layers = [
        {
            "name": s.node.name or s.id,
            "type": s.layer.kind,
            "shape": s.shape,
            "parameters": s.parameters,
        }
        for s in graph.path
    ]
    facts = {
        "project": str(path),
        "task": document.signature.task_name,
        "parameters": graph.parameters,
        "layers": layers,
        "problems": found,
    }
    lines = [f"{each['severity']}: {each['message']}" for each in found] or ["No problems."]
    return Reply(facts, lambda: "\n".join([as_text(layer_table(graph)), "", *lines]))


def _free_path(options: Namespace) -> Path:
    path = (
        options.project
        if options.project.suffix.lower() == file.SUFFIX
        else Path(f"{options.project}{file.SUFFIX}")
    )
    check_name(path)
    if path.exists() and not options.force:
        raise InputError(
            f"{path} exists already. Choose another name, or pass --force to replace it."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _with_data(document: Document, options: Namespace) -> Document:
    data = document.data
    if options.data:  # a template keeps what it is for, but not what it knows of its own data
        data = Data(
            source=source_of(options.data), task=data.task, table=data.table, images=data.images
        )
    data = data.changed(
        test_source=source_of(options.test),
        target=options.target,
        task=options.task or data.task,
    )
    own = {name: value for name, value in settings_in(options).items() if name.startswith("data.")}
    return with_settings(document.changed(data=with_columns(data, options.column)), own)


def _describe(document: Document, project: Path | None = None) -> Summary:
    return do(jobs.Describe(data=document.data, project=project)).summary


def _changes(summary: Summary) -> str:
    return next((each.message for each in summary.findings if each.kind == "changed_columns"), "")


def _describe_as_asked(document: Document, options: Namespace) -> Summary:
    summary = _describe(document)
    _check_names(document.data.columns, summary)
    if summary.target and not options.target and "data.target" not in assignments(options.set):
        note(f"The column to predict is guessed to be {summary.target}. --target names another.")
    return summary


def _check_names(chosen: Iterable[str], summary: Summary) -> None:
    names = {plain_name(each.name) for each in summary.columns}
    if unknown := [name for name in chosen if plain_name(name) not in names]:
        raise InputError(f"There is no column {unknown[0]}. `convas data` lists them.")


def _got_pretrained() -> bool:
    """Asking for a suggestion is asking for what it needs."""
    model = Pretrained().model
    if not has_pretrained_weights():
        note(
            "Downloading a pretrained network, 21 MB, from huggingface.co. --from-scratch does without."
        )
    try:
        return fetch(BACKBONES[model].download, model, silent).exists()
    except InputError as error:
        note(
            f"A pretrained network would do better, but {error} For now, one from scratch is suggested."
        )
        return False

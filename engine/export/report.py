"""A run as one self-contained HTML page, and its tables as CSV."""

from collections.abc import Sequence
from html import escape

from engine.export import pictures
from engine.project.data import PARTS
from engine.project.graph import trace
from engine.project.paths import settings_of
from engine.results.diagnosis import diagnose
from engine.results.runs import Run
from engine.results.stored import stored_answers
from engine.results.tables import (
    Table,
    class_table,
    confusion_table,
    epoch_table,
    score_table,
    shown,
)

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430;
  max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 }
svg { max-width: 100%; height: auto; font-size: 12px }
td, th { padding: .25em .9em; border-bottom: 1px solid #e1e5eb; text-align: right }
td:first-child, th:first-child { text-align: left }
"""


def report(run: Run) -> str:
    record, document, history = run.record(), run.document(), run.history()
    signature, title = document.signature, record.name or f"Run {run.id}"
    source = document.data.source.replace("\\", "/").rsplit("/", 1)[-1]
    facts = f"{source}: {signature.samples:,} samples, for {signature.task}. "
    facts += f"{record.parameters:,} parameters, trained for {record.epochs} epochs "
    facts += f"on {record.created:%Y-%m-%d}."
    body = [
        f"<h1>{escape(title)}</h1>",
        f"<p>{escape(facts)}</p>",
        f"<p>{escape(record.notes)}</p>",
    ]
    body += ["<h2>Scores</h2>", _html(score_table(run))]
    part = next((name for name in PARTS[:0:-1] if run.has(f"{name}.npz")), None)
    if part and (scored := stored_answers(run, part)).classifies:
        body += [f"<h2>Classes, on the {part} part</h2>", _html(class_table(scored))]
        body += [_html(confusion_table(scored))] * (len(scored.labels) <= 30)
    if history.epochs:
        reading = diagnose(history, document, record.chance_loss, ended=True)
        body += [
            "<h2>Curves</h2>",
            f"<p><b>{escape(reading.title)}</b> {escape(reading.sentence)}</p>",
        ]
        body += [pictures.curves(history, name) for name in ("loss", "accuracy")]
    settings = [
        (path, value)
        for path, value in settings_of(document).items()
        if path.startswith(("training", "data.split"))
    ]
    body += ["<h2>Network</h2>", pictures.diagram(trace(document))]
    body += [
        "<h2>Settings</h2>",
        _html([("Setting", "Value"), *((p, str(v)) for p, v in settings if v)]),
    ]
    body += ["<h2>Epochs</h2>", _html(epoch_table(history))]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n'
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _html(table: Table) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(shown(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{row(table[0], 'th')}{''.join(row(cells, 'td') for cells in table[1:])}</table>"

"""A run as one self-contained HTML page."""

from collections.abc import Sequence
from html import escape

from engine.base.settings import choices_of, label_of
from engine.export import pictures
from engine.kinds import kind_of
from engine.layers.base import count
from engine.project.data import source_title
from engine.project.document import Document
from engine.project.graph import trace
from engine.results.stored import stored_answers, stored_evaluations
from engine.results.summary import summary
from engine.results.tables import (
    Grid,
    class_table,
    confusion_table,
    epoch_table,
    notes_on,
    score_table,
    shown,
)
from engine.results.verdict import Verdict, verdict_on
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.tasks.metrics import Scored

MOST_CLASSES = 30
_STYLE = """
:root { color-scheme: light dark; --ground: #fff; --text: #1c2430; --muted: #5a6678;
  --rule: #e1e5eb; --card: #f5f7fa }
@media screen and (prefers-color-scheme: dark) { :root { --ground: #171b22; --text: #e4e8ee;
  --muted: #9aa5b4; --rule: #333b48; --card: #212733 } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--ground);
  max-width: 66em; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.15em; margin: 1.8em 0 .5em }
section { display: flex; flex-wrap: wrap; align-items: start; gap: 1em 2em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
svg { max-width: 100%; height: auto; font-size: 12px; fill: currentColor }
td, th { padding: .25em .9em; border-bottom: 1px solid var(--rule); text-align: right }
th, dt, .about { color: var(--muted); font-weight: 500 }
td:first-child, th:first-child { text-align: left }
h1 { margin-bottom: 0; overflow-wrap: anywhere }
.about { margin-top: 0 }
.summary { background: var(--card); border-radius: 8px; padding: .2em 1.4em .4em }
.summary h2 { margin-top: 1em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .6em 2em }
dd { margin: 0; overflow-wrap: anywhere }
details { margin: 2em 0 }
"""


def report(run: Run, project: str, outdated: str = "") -> str:
    record, document, history = run.record(), run.document(), run.history()
    title, verdict = f"{project}: {run.title}", verdict_on(run)
    body = [f'<h1>{escape(project)}</h1><p class="about">{escape(run.title)}</p>']
    body.append(_summary(run, verdict))
    body += [f"<p>{escape(text)}</p>" for text in (record.notes, outdated) if text]
    body.append(_section("Scores", _html(score_table(run))))
    if scored := verdict.scored:
        lead = (
            f"<b>{verdict.title}</b> {escape(verdict.against_baseline)} " if verdict.outcome else ""
        )
        body.append(f"<p>{lead}{escape(_extent(scored))}</p>")
    body += [
        f"<p>{escape(text)}</p>" for text in (*notes_on(stored_evaluations(run)), *record.remarks)
    ]
    if scored:
        body.append(_answers(stored_answers(run, scored.part), scored.subject))

    if run.importance.exists:
        rises = run.importance.read().rises.items()
        body.append(_section("Columns", _html([("Column", "Rise in loss when shuffled"), *rises])))
    if history.epochs:
        body += [
            _section("Curves", *(pictures.curves(history, name) for name in ("loss", "accuracy"))),
            f"<p>{escape(verdict.of_the_curves if verdict.outcome else verdict.text)}</p>",
        ]
    diagram = pictures.diagram(trace(document))
    body.append(_section("Network and settings", diagram, _html(_settings(document))))
    body.append(f"<p>{escape(_particulars(run))}</p>")
    if history.epochs:
        body.append(
            f"<details><summary>Every epoch</summary>{_html(epoch_table(history))}</details>"
        )
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n'
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _summary(run: Run, verdict: Verdict) -> str:
    parts = summary(run, verdict).items()
    listed = "".join(f"<dt>{heading}</dt><dd>{escape(text)}</dd>" for heading, text in parts)
    return f'<div class="summary"><h2>Summary</h2><dl>{listed}</dl></div>'


def _particulars(run: Run) -> str:
    record, document = run.record(), run.document()
    source = source_title(document.data.source)
    text = f"{source}: {count(document.signature.samples, 'sample')}, "
    text += f"for {document.signature.task_name}. "
    interface = run.interface.get()
    if (
        interface
        and kind_of(interface).has_columns
        and interface.target
        and not interface.task.reconstructs
    ):
        names = [each.name for each in interface.ports]
        more = f" and {len(names) - 40:,} more" if len(names) > 40 else ""
        text += f"It predicts {interface.target} from {', '.join(names[:40])}{more}. "
    text += f"{count(record.parameters, 'parameter')}, trained for {count(record.epochs, 'epoch')} "
    return f"{text}on {record.created:%Y-%m-%d}."


def _extent(scored: Evaluation) -> str:
    text = f"That is on {count(scored.samples, 'sample')}"
    if scored.interval:
        text += ", and the accuracy's 95% interval is {:.1%} to {:.1%}".format(*scored.interval)
    return f"{text}."


def _answers(scored: Scored, subject: str) -> str:
    if scored.classifies:
        tables = [class_table(scored)]
        tables += [confusion_table(scored)] if len(scored.labels) <= MOST_CLASSES else []
        return _section(f"Classes, on {escape(subject)}", *map(_html, tables))
    if scored.task.target_type == "number":
        picture = pictures.against_truth(scored.true.tolist(), scored.predicted.tolist())
        return _section(f"Answers, on {escape(subject)}", picture)
    return ""


def _settings(document: Document) -> Grid:
    """Those that had an effect, named as in the window."""
    training, rows = document.training, []
    groups = {"": training, "Augmentation: ": training.augmentation, "Split: ": document.data.split}
    for group, settings in groups.items():
        for name, field in settings.described_fields().items():
            if (value := getattr(settings, name)) and name not in training.irrelevant():
                is_choice = value in choices_of(field.annotation)
                words = ", ".join(value) if isinstance(value, tuple) else str(value)
                words = "On" if value is True else label_of(words) if is_choice else words
                rows.append((group + (field.title or label_of(name)), words))
    return [("Setting", "Value"), *rows]


def _section(title: str, *parts: str) -> str:
    return f"<h2>{title}</h2><section>{''.join(parts)}</section>"


def _html(table: Grid) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(shown(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{row(table[0], 'th')}{''.join(row(cells, 'td') for cells in table[1:])}</table>"

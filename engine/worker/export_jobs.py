"""Writing a run in the form that a file's suffix asks for."""

from collections.abc import Callable
from functools import partial

from engine.base.errors import InputError
from engine.base.spreadsheet import as_csv
from engine.base.storage import patiently, replacing, write_file
from engine.export import report, usage
from engine.export.code import samples_beside
from engine.export.script import write_script
from engine.export.variants import network_only, quantised
from engine.project.checks import checked
from engine.results.tables import epoch_table
from engine.runs.guard import check_output, check_table_output
from engine.worker import jobs, replies
from engine.worker.context import Context, handle
from engine.worker.opened import Opened
from engine.worker.with_keras import publish

Facts = dict[str, str]


@handle.register
def _export(job: jobs.Export, context: Context) -> replies.Exported:
    suffix, opened = job.path.suffix.lower(), Opened(job, context)
    if suffix not in _WRITERS:
        raise InputError(f"The name {job.path.name} must end in one of {', '.join(_WRITERS)}.")
    if suffix != ".onnx" and job.form != "whole":
        raise InputError("Only an .onnx file can be the bare network, or in 8 bits.")
    for path in [job.path, *([samples_beside(job.path)] if suffix in (".py", ".ipynb") else [])]:
        check_output(path, job.project)
    if suffix == ".csv" and opened.run.interface.exists:
        check_table_output(job.path, opened.run.interface.read().source_schema.columns)
    facts = _WRITERS[suffix](job, opened)
    size = {"Size": f"{job.path.stat().st_size / 1000:,.0f} kB"}
    return replies.Exported(
        run=opened.run.id, path=job.path, facts=size | facts, outdated=opened.outdated
    )


def _onnx(job: jobs.Export, opened: Opened) -> Facts:
    run = opened.published
    content, facts = run.model_file.read_bytes(), run.proof.read().facts()
    if job.form != "whole":
        content, facts = (
            quantised(run, opened.dataset)
            if job.form == "int8"
            else (network_only(run, job.batch), {})
        )
    write_file(job.path, content)
    return facts


def _keras(job: jobs.Export, opened: Opened) -> Facts:
    run = opened.run
    with replacing(job.path) as scratch:
        publish.restore(run).model.save(named := scratch.with_suffix(".keras"))
        patiently(partial(named.replace, scratch), job.path)
    return {}


def _script(job: jobs.Export, opened: Opened) -> Facts:
    graph = checked(opened.run.document(), to_train=False)
    samples = write_script(graph, opened.whole_dataset, job.path)
    return {"Samples beside it": samples.name}


def _text(content: Callable[[Opened], str | bytes]) -> Callable[[jobs.Export, Opened], Facts]:
    def write(job: jobs.Export, opened: Opened) -> Facts:
        write_file(job.path, content(opened))
        return {}

    return write


_WRITERS: dict[str, Callable[[jobs.Export, Opened], Facts]] = {
    ".onnx": _onnx,
    ".keras": _keras,
    ".py": _script,
    ".ipynb": _script,
    ".html": _text(
        lambda opened: report.report(opened.with_trees, opened.job.project.stem, opened.outdated)
    ),
    ".md": _text(lambda opened: usage.model_card(opened.with_trees, opened.outdated)),
    ".csv": _text(lambda opened: as_csv(epoch_table(opened.run.history()))),
}


@handle.register
def _publish(job: jobs.Publish, context: Context) -> replies.Published:
    opened = Opened(job, context)
    return replies.Published(run=opened.published.id, outdated=opened.outdated)

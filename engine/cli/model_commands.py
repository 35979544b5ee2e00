"""Commands that use a trained model."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from engine.cli.terminal import Reply, as_text, do, note, project_path
from engine.errors import InputError
from engine.inference.model import BUILT_IN
from engine.project import file
from engine.results.runs import Runs
from engine.results.stored import Importance
from engine.results.tables import evaluation_table
from engine.worker import jobs

_OWN_UNITS = "Scores are in the data's own units. The loss during training is of the scaled values."


def run_evaluate(options: Namespace) -> Reply:
    which = _which_run(options.project, options)
    if options.threshold is not None:
        do(jobs.SetThreshold(**which, threshold=options.threshold), jobs.Published)
    parts = ("training" if options.part == "train" else options.part,) if options.part else ()
    done = do(jobs.Evaluate(**which, parts=parts), jobs.Evaluated)
    facts = {"run": done.run, **done.evaluations[0].model_dump()}
    tables = [evaluation_table(done.evaluations)]
    if "rmse" in done.evaluations[0].metrics:
        facts["note"] = _OWN_UNITS
        tables.append([(_OWN_UNITS,)])
    if options.importance:
        do(jobs.Weigh(**which), jobs.Published)
        rises = facts["importance"] = (
            Runs.of(which["project"]).get(done.run).read("importance", Importance).rises
        )
        tables.append([("Column", "Rise in loss when shuffled"), *rises.items()])
    return Reply(facts, lambda: "\n\n".join(map(as_text, tables)))


def run_export(options: Namespace) -> Reply:
    form: jobs.ExportForm = (
        "int8" if options.int8 else "network" if options.network_only or options.batch else "whole"
    )
    job = jobs.Export(
        **_which_run(options.project, options), path=options.out, form=form, batch=options.batch
    )
    done = do(job, jobs.Exported)
    return Reply(
        done.model_dump(mode="json"),
        lambda: f"Wrote {done.path}\n{as_text(list(done.facts.items()))}",
    )


def run_predict(options: Namespace) -> Reply:
    model = BUILT_IN if options.model == "digits" else Path(options.model)
    if model.suffix.lower() in (".keras", ".h5"):
        raise InputError(f"Make a project of {model.name} first, with convas import.")
    if model.suffix.lower() != ".onnx":
        which = _which_run(model, options)
        model = (
            Runs.of(which["project"]).get(do(jobs.Publish(**which), jobs.Published).run).model_file
        )
    most_kept = 0 if options.output and not options.json else None
    done = do(
        jobs.Predict(
            model=model, inputs=options.inputs, output=options.output, most_kept=most_kept
        ),
        jobs.Predicted,
    )
    if done.failed:
        note(
            f"{done.failed:,} of {done.total:,} could not be read. Each has its reason under `error`."
        )
    if done.doubted:
        note(f"{done.doubted:,} of {done.total:,} are doubtful. Each has its reason under `note`.")

    def text() -> str:
        if options.output:
            return f"Wrote {done.total:,} predictions to {options.output}"
        keys = dict.fromkeys(name for each in done.predictions for name in each)
        names = sorted(keys, key=lambda name: name != "file")
        return as_text([names, *([*map(each.get, names)] for each in done.predictions)])

    return Reply({"predictions": done.predictions}, text)


def _which_run(project: Path, options: Namespace) -> dict[str, Any]:
    path = project_path(project)
    return {"project": path, "run": options.run, "data": file.load(path).data}

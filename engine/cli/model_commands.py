"""Commands that use a trained model."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from engine.base.errors import InputError
from engine.cli.importance_table import importance_table
from engine.cli.terminal import Reply, as_text, do, note, opened, source_of
from engine.inference.model import BUILT_IN
from engine.inference.reasons import main_reasons
from engine.project import edits, file
from engine.results.tables import evaluation_table, notes_on
from engine.results.verdict import Verdict
from engine.runs.runs import Runs
from engine.worker import jobs, replies

_OWN_UNITS = "Scores are in the data's own units. The loss during training is of the scaled values."


def run_evaluate(options: Namespace) -> Reply:
    path, document = opened(options.project)
    ids = [each.strip() for given in options.run for each in given.split(",")] or [None]
    runs = list(dict.fromkeys(map(Runs.of(path).with_model, ids)))
    if options.on and options.part:
        raise InputError("--on scores a whole file, so it takes no --part.")
    decision = {"threshold": options.threshold, "costs": options.costs}
    for run in runs if options.threshold is not None or options.costs else ():
        job = jobs.SetThreshold(project=path, run=run.id, document=document, **decision)
        document = edits.set_data(document, **do(job).settings)
        file.save(document, path)
    which: dict[str, Any] = {"project": path, "document": document}
    if options.on:
        on = jobs.EvaluateOn(
            **which,
            run=runs[0].id,
            others=[run.id for run in runs[1:]],
            source=source_of(options.on),
        )
        done = do(on).runs
    else:
        parts = ("training" if options.part == "train" else options.part,) if options.part else ()
        done = [do(jobs.Evaluate(**which, run=run.id, sets=parts)) for run in runs]
    scores, listed = [each.evaluations[0] for each in done], [*map(_facts, done)]
    facts = listed[0] | {"runs": listed}
    heading = f"{', '.join(run.title for run in runs)}, on {scores[0].subject}"
    remarks = notes_on(scores) + ([] if runs[1:] else [Verdict(None, scores[0]).text])
    if runs[1:] and not options.on:
        remarks.append("Each run is scored on its own set. --on scores them on the same samples.")
    if "rmse" in scores[0].metrics:
        facts["note"] = _OWN_UNITS
        remarks.append(_OWN_UNITS)
    tables = [[(heading,)], evaluation_table(scores, runs), [(each,) for each in remarks]]
    if options.importance:
        do(jobs.PermutationImportance(**which, run=runs[0].id))
        found = runs[0].importance.read()
        effects = found.model_dump()["effects"]
        facts |= {"importance": found.rises, "margins": found.margins, "effects": effects}
        tables.append(importance_table(found))
    note(*(each.outdated for each in done))
    return Reply(facts, lambda: "\n\n".join(map(as_text, filter(None, tables))))


def _facts(done: replies.Evaluated) -> dict[str, Any]:
    scored = done.evaluations[0]
    about = {"run": done.run, "outdated": done.outdated, "standing": Verdict(None, scored).outcome}
    return about | scored.model_dump()


def run_export(options: Namespace) -> Reply:
    form: jobs.ExportForm = (
        "int8" if options.int8 else "network" if options.network_only or options.batch else "whole"
    )
    job = jobs.Export(
        **_which_run(options.project, options), path=options.out, form=form, batch=options.batch
    )
    done = do(job)
    note(done.outdated)
    return Reply(
        done.model_dump(mode="json"),
        lambda: f"Wrote {done.path} from run {done.run}\n{as_text(list(done.facts.items()))}",
    )


def run_predict(options: Namespace) -> Reply:
    model = BUILT_IN if options.model == "digits" else Path(options.model)
    if model.suffix.lower() in (".keras", ".h5"):
        raise InputError(f"Make a project of {model.name} first, with convas import.")
    project, about = None, {}
    if model.suffix.lower() != ".onnx":
        which = _which_run(model, options)
        project, published = which["project"], do(jobs.Publish(**which))
        model, about = Runs.of(project).get(published.run).model_file, published.model_dump()
        note(f"Predicting with run {published.run}.", published.outdated)
    job = jobs.Predict(
        model=model,
        inputs=options.inputs,
        output=options.output,
        project=project,
        most_kept=0 if options.output and not options.json else None,
        explain=options.explain,
    )
    done = do(job)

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
        keys.pop("probabilities", None)  # a terminal has no room for a column for each class
        names = sorted(keys, key=lambda name: name not in ("id", "file"))
        rows = (
            p | {"reasons": main_reasons(p)} if options.explain else p for p in done.predictions
        )
        return as_text([names, *([*map(each.get, names)] for each in rows)])

    return Reply(about | {"predictions": done.predictions}, text)


def _which_run(project: Path, options: Namespace) -> dict[str, Any]:
    path, document = opened(project)
    return {"project": path, "run": options.run, "document": document}

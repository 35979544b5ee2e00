"""Commands that train."""

from argparse import Namespace
from pathlib import Path

from engine.base.errors import InputError
from engine.cli.terminal import Reply, as_text, assignments, do, note, opened, settings_in
from engine.data.checksum import checksum
from engine.project import file
from engine.project.document import Document
from engine.project.paths import parse_values, with_settings
from engine.results.differences import KEEPS_ITS_SAMPLES
from engine.results.stored import stored_evaluations
from engine.results.tables import evaluation_table, notes_on
from engine.results.verdict import verdict_on
from engine.runs.runs import Runs
from engine.studies.plan import Plan
from engine.system.installation import versions
from engine.worker import jobs, replies


def run_train(options: Namespace) -> Reply:
    path, document = _project(options)
    runs = Runs.of(path)
    job: jobs.Job[replies.Trained] = jobs.Train(
        project=path,
        document=with_settings(document, settings_in(options)),
        device=options.device,
        cluster=options.cluster,
    )
    if options.run and not options.resume:
        raise InputError("--run names the run to go on with, so it needs --resume.")
    if options.resume:
        if options.set or options.cluster:
            raise InputError(
                "A resumed run keeps its settings and trains here, so it takes no --set or --cluster."
            )
        if not runs.all():
            raise InputError("The project has no run to resume.")
        job = jobs.Resume(
            project=path,
            run=options.run or runs.all()[-1].id,
            document=document,
            epochs=options.epochs,
            device=options.device,
        )
    run = runs.get(do(job).run)
    record, history = run.record(), run.history()
    troubled = record.status != "finished" and bool(record.message)
    verdict = verdict_on(run)
    facts = record.model_dump(
        include={"status", "message", "device", "seconds", "scores", "parent", "remarks"}
    )
    facts |= {
        "run": run.id,
        "epochs": [epoch.model_dump() for epoch in history.epochs],
        "diagnosis": verdict.reading and verdict.reading.kind,
        "standing": verdict.outcome,
        "verdict": verdict.text,
    }
    note(record.message if troubled else "", *record.remarks)
    if options.resume and record.contents not in ("", checksum(document.data)):
        note(KEEPS_ITS_SAMPLES.format(run.id))

    # The kept model's loss is calibrated, or in the data's own units, unlike that of the epochs.
    shown = {
        name: value for name, value in record.scores.items() if name != "loss"
    } or record.scores
    scores = ", ".join(f"{name} {value:.4g}" for name, value in shown.items())
    lines = [
        f"Run {run.id} {record.status}. {'' if troubled else record.message}".strip(),
        verdict.text,
        *([f"Validation: {scores}"] if scores else []),
        *notes_on(stored_evaluations(run)),
        *(["`convas evaluate --part validation` fits the trees."] if verdict.awaits_trees else []),
    ]
    return Reply(facts, lambda: "\n".join(lines), status=int(troubled))


def run_find_rate(options: Namespace) -> Reply:
    path, document = opened(options.project)
    found = do(jobs.FindRate(project=path, document=document, device=options.device))
    return Reply(found.model_dump(), lambda: f"Suggested learning rate: {found.suggested:g}")


def run_study(options: Namespace) -> Reply:
    path, document = _project(options)
    asked = options.vary or options.search or options.repeats > 1
    plan = Plan(
        folds=options.folds or (None if asked else 5),
        repeats=options.repeats,
        search=options.search,
        minutes=options.minutes,
        vary=assignments(options.vary, parse_values),
        ranges=assignments(options.range, lambda text: text.split(":")),
    )
    job = jobs.Study(
        project=path,
        document=document,
        plan=None if options.resume else plan,
        device=options.device,
        cluster=options.cluster,
    )
    studied = do(job)
    findings, tables = studied.findings, [studied.findings.table()]
    candidates = [
        {
            "name": c.name,
            "settings": c.settings,
            "scores": c.scores,
            "mean": c.mean,
            "std": c.std,
            "note": c.note,
        }
        for c in findings.ranked()
    ]
    facts = {
        "study": studied.study,
        "metric": findings.metric,
        "finished": findings.finished,
        "candidates": candidates,
    }
    if options.retrain and findings.finished:
        winner = findings.winner(Runs.of(path).studies.get(studied.study).document())
        run = do(
            jobs.Train(
                project=path,
                document=winner,
                device=options.device,
                cluster=options.cluster,
                name=f"Winner of study {studied.study}",
            )
        ).run
        tested = do(jobs.Evaluate(project=path, run=run, sets=("test",))).evaluations
        facts["winner"] = {"run": run, **tested[0].model_dump()}
        tables.append(evaluation_table(tested, [Runs.of(path).get(run)]))
    return Reply(facts, lambda: "\n\n".join(map(as_text, tables)))


def run_doctor(options: Namespace) -> Reply:
    probe = do(jobs.ProbeDevices())
    devices = [
        (each.id, each.name, f"{each.memory / 2**30:.0f} GB" if each.memory else "")
        for each in probe.devices
    ]
    parts = [
        as_text(devices),
        probe.why_no_gpu,
        as_text([("backend", probe.backend), *versions().items()]),
    ]
    return Reply(
        probe.model_dump() | {"versions": versions()}, lambda: "\n\n".join(filter(None, parts))
    )


def _project(options: Namespace) -> tuple[Path, Document]:
    path, document = opened(options.project)
    file.keep_upgraded(document, path)
    given = {"training.epochs": options.epochs, "training.seed": options.seed}
    return path, with_settings(document, {name: v for name, v in given.items() if v is not None})

"""The suggested network for tables: its embedding, its ensemble and its averaged weights."""

import numpy as np
import pytest

from engine.inference.model import Model
from engine.layers import ColumnEmbedding, Dense, Dropout, Ensemble, EnsembleHead
from engine.onnx_tools.runner import concatenate
from engine.project import edits, file
from engine.project.checks import checked, problems
from engine.project.data import Data
from engine.project.document import Document
from engine.project.graph import trace
from engine.runs.inheritance import inherited_weights
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.training.network import Network
from tests.helpers import convas, saved, signature_of


def embedded(path):
    dataset = load(Data(source=str(path), target="y"))
    document = edits.append(dataset.described(Document()), ColumnEmbedding(), Dense())
    return dataset.for_network(trace(document))


def sales(path, shops, rows=3000, **more):
    rng = np.random.default_rng(0)
    shop, x = rng.choice(shops, rows), rng.normal(size=rows).round(3)
    y = np.random.default_rng(1).normal(size=1000)[shop] + np.abs(x)
    return saved(path, **more, shop=[f"s{each}" for each in shop], x=x, y=y.round(3))


@pytest.mark.parametrize("seed", range(4))
def test_no_outlier_distorts_numbers_or_their_ranks(seed, tmp_path):
    rng = np.random.default_rng(seed)
    x = np.append(rng.lognormal(0, seed + 1, 999), 1e12)
    dataset = embedded(saved(tmp_path / "a.csv", x=x, y=rng.normal(size=1000)))
    clipped, ranks = dataset.packed[np.argsort(x)].T
    assert np.abs(clipped).max() <= 3.001 and (np.diff(clipped) >= -1e-6).all()
    np.testing.assert_allclose(ranks[100:], np.linspace(0, 1, 1000)[100:], atol=0.04)


def test_an_unseen_or_rare_category_has_the_index_for_unknowns(tmp_path):
    kinds = [*["a", "b"] * 40, *(f"once{each}" for each in range(20))]
    dataset = embedded(saved(tmp_path / "a.csv", kind=kinds, y=np.arange(100) / 7))
    assert dataset.packed[:, 0].tolist() == [*[1, 2] * 40, *[0] * 20]
    assert dataset.interface.ports[0].choices == ("a", "b")


def test_hundreds_of_categories_are_learned_and_follow_their_names_into_new_data(tmp_path):
    data, project = sales(tmp_path / "a.csv", np.arange(100, 400)), tmp_path / "p.convas"
    convas("new", project, "--data", data, "--target", "y")
    assert convas("train", project, "--epochs", 12)["scores"]["r2"] > 0.85
    run = Runs.of(project).get("1")
    kept = run.history().epochs[run.record().kept_epoch - 1]
    assert kept.val_loss == pytest.approx(1 - run.record().scores["r2"], rel=0.35)

    sales(data, np.arange(50, 450), 4000, new=np.arange(4000) % 7 / 3)
    document = file.load(project)
    dataset = load(document.data)
    weights, words = inherited_weights(run, document, dataset)
    network = Network(checked(dataset.described(document)))
    network.set_weights(weights)
    rows = np.arange(500)
    now = network.model.predict(dataset.for_network(network.graph).take(rows), verbose=0)[:, 0]
    feed = concatenate([*dataset.feeds(rows)])
    then = Model(run.model_file).run({name: feed[name] for name in ("shop", "x")})["prediction"]
    assert not words and np.corrcoef(now, then)[0, 1] > 0.99


def test_dense_layers_are_shared_by_an_ensemble_whose_head_is_offered():
    document = edits.append(Document(signature=signature_of((6,))), Ensemble(), Dense(units=5))
    document = edits.append(document, Dense(units=4), EnsembleHead())
    assert [step.shape for step in trace(document).path] == [(4, 6), (4, 5), (4, 4), (10,)]
    headless = edits.append(Document(signature=signature_of((6,))), Ensemble())
    assert not problems(trace(problems(trace(headless))[0].fix.apply(headless)))


@pytest.mark.parametrize(("shape", "before"), [((6,), [Dropout()]), ((8, 8, 1), [])])
def test_an_embedding_must_come_straight_after_a_table(shape, before):
    empty = Document(signature=signature_of(shape))
    [problem] = problems(trace(edits.append(empty, *before, ColumnEmbedding(), Dense())))
    assert problem.severity == "error" and "straight after a table" in problem.message

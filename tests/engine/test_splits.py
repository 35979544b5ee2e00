import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import load
from engine.project.data import Data, Split
from tests import samples


def table(path, seed, rows=300):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2 * rows, rows) * (rng.random(rows) < 0.7)  # copies, and one huge group
    frame = pd.DataFrame(
        {"x": x, "home": rng.integers(0, 40, rows), "label": np.array([*"aaabbc"])[x % 6]}
    )
    frame.to_csv(path, index=False)
    return frame


@pytest.mark.parametrize("seed", range(8))
def test_parts_cover_all_rows_and_never_share_a_copy_or_a_group(seed, tmp_path):
    frame = table(tmp_path / "a.csv", seed)
    for column, group in (("x", None), ("home", "home")):
        data = Data(
            source=str(tmp_path / "a.csv"),
            split=Split(seed=seed, validation=0.2, group=group),
            columns={"home": {"used": False}},
        )
        parts = load(data).parts
        assert sorted(np.concatenate(parts)) == list(range(len(frame)))
        assert sum(frame[column][rows].nunique() for rows in parts) == frame[column].nunique()
        assert abs(len(parts.validation) - 60) <= 12 and abs(len(parts.test) - 30) <= 12
        assert [*map(list, load(data).parts)] == [*map(list, parts)]


def test_folds_share_one_test_part_and_validate_each_sample_once(people_file):
    whole = load(Data(source=str(people_file))).parts
    folds = [load(Data(source=str(people_file), split=Split(fold=(i, 4)))).parts for i in range(4)]
    assert all(each.test.tolist() == whole.test.tolist() for each in folds)
    assert sorted(np.concatenate([each.validation for each in folds])) == sorted(
        np.concatenate(whole[:2])
    )


def test_shares_may_be_zero_and_a_subset_shrinks_only_training(people_file):
    assert [
        *map(len, load(Data(source=str(people_file), split=Split(validation=0, test=0))).parts)
    ] == [400, 0, 0]
    assert [*map(len, load(Data(source=str(people_file), split=Split(subset=50))).parts)] == [
        50,
        40,
        40,
    ]


def test_a_separate_test_file_is_the_test_part(people_file, tmp_path):
    samples.people(30).iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False, sep=";")
    parts = load(Data(source=str(people_file), test_source=str(tmp_path / "test.csv"))).parts
    assert parts.test.tolist() == list(range(400, 430))


@pytest.mark.parametrize("fold", [None, (0, 3), (2, 3)])
def test_a_forecast_never_learns_from_the_future(fold, tmp_path):
    frame = pd.read_csv(samples.seasons(tmp_path / "a.csv"))
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", index=False)
    loaded = load(Data(source=str(tmp_path / "a.csv"), split=Split(fold=fold)))
    training, validation, test = loaded.parts
    assert training.max() < validation.min() <= validation.max() < test.min()
    np.testing.assert_array_equal(loaded.samples.targets, frame.sales[30:])
    np.testing.assert_allclose(loaded.samples.inputs.values[7, :, 0], frame.sales[7:37], rtol=1e-6)

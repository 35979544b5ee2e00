import numpy as np
import pandas as pd
import pytest

from engine.project.data import Data, Split
from engine.sources.reading import load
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
        parts = load(data).sets
        assert sorted(np.concatenate(parts)) == list(range(len(frame)))
        assert sum(frame[column][rows].nunique() for rows in parts) == frame[column].nunique()
        assert abs(len(parts.validation) - 60) <= 12 and abs(len(parts.test) - 30) <= 12
        assert [*map(list, load(data).sets)] == [*map(list, parts)]


def test_folds_share_one_test_part_and_validate_each_sample_once(people_file):
    whole = load(Data(source=str(people_file))).sets
    folds = [load(Data(source=str(people_file), split=Split(fold=(i, 4)))).sets for i in range(4)]
    assert all(each.test.tolist() == whole.test.tolist() for each in folds)
    assert sorted(np.concatenate([each.validation for each in folds])) == sorted(
        np.concatenate(whole[:2])
    )


def test_shares_may_be_zero_and_a_subset_shrinks_only_training(people_file):
    assert [
        *map(len, load(Data(source=str(people_file), split=Split(validation=0, test=0))).sets)
    ] == [400, 0, 0]
    assert [*map(len, load(Data(source=str(people_file), split=Split(subset=50))).sets)] == [
        50,
        40,
        40,
    ]


def test_a_separate_test_file_is_the_test_part(people_file, tmp_path):
    samples.people(30).iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False, sep=";")
    parts = load(Data(source=str(people_file), test_source=str(tmp_path / "test.csv"))).sets
    assert parts.test.tolist() == list(range(400, 430))


@pytest.mark.parametrize("fold", [None, (0, 3), (2, 3)])
def test_a_forecast_never_learns_from_the_future(fold, tmp_path):
    frame = pd.read_csv(samples.seasons(tmp_path / "a.csv"))
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", index=False)
    loaded = load(Data(source=str(tmp_path / "a.csv"), split=Split(fold=fold)))
    training, validation, test = loaded.sets
    assert training.max() < validation.min() <= validation.max() < test.min()
    np.testing.assert_array_equal(loaded.samples.targets, frame.sales[30:])
    np.testing.assert_allclose(loaded.samples.inputs.values[7, :, 0], frame.sales[7:37], rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_folds_keep_groups_whole_and_even(seed, tmp_path):
    homes = table(tmp_path / "a.csv", seed).home
    splits = [Split(seed=seed, group="home", fold=(index, 4)) for index in range(4)]
    folds = [load(Data(source=str(tmp_path / "a.csv"), split=each)).sets for each in splits]
    for parts in folds:
        assert sum(homes[rows].nunique() for rows in parts) == homes.nunique()
    sizes = [len(each.validation) for each in folds]
    assert sum(sizes) == len(homes) - len(folds[0].test) and min(sizes) > 0.7 * max(sizes)


@pytest.mark.parametrize("damaged", [[], [5]])
@pytest.mark.parametrize("fold", [None, (1, 3)])
def test_photos_of_one_patient_stay_in_one_set(tmp_path, fold, damaged):
    files = sorted(samples.photos(tmp_path / "scans", 30).glob("*/*"))
    patients = np.arange(len(files)) // 4
    names = [each.relative_to(tmp_path).as_posix() for each in files]
    listed = {"file": names, "patient": patients, "label": [each.parent.name for each in files]}
    pd.DataFrame(listed).to_csv(tmp_path / "scans.csv", index=False)
    for index in damaged:
        files[index].write_bytes(b"cut off")
    patients = np.delete(patients, damaged)
    split = Split(group="patient", validation=0.2, test=0.2, fold=fold)
    dataset = load(Data(source=str(tmp_path / "scans.csv"), target="label", split=split))
    assert dataset.signature.main.kind == "images" and all(map(len, dataset.sets))
    assert sum(len({*patients[rows]}) for rows in dataset.sets) == len({*patients})

import subprocess
import sys

import pytest

from engine.cli.main import main
from tests.helpers import ROOT, convas, refusal


def test_new_and_check(tmp_path):
    assert {"digits", "classic-cnn"} <= {each["name"] for each in convas("templates")["templates"]}
    convas("new", tmp_path / "a.convas", "--template", "classic-cnn")
    facts = convas("check", tmp_path / "a")
    assert (facts["parameters"], facts["problems"]) == (50_186, [])
    assert facts["layers"][0] == {
        "name": "conv2d_1",
        "type": "Conv2D",
        "shape": [28, 28, 32],
        "parameters": 320,
    }


def test_new_never_replaces_a_project_unasked(table_project):
    before = table_project.read_bytes()
    assert "exists already" in refusal("new", table_project)
    assert table_project.read_bytes() == before


def test_an_error_blocks_training_and_check_lists_it(tmp_path):
    convas("new", project := tmp_path / "a.convas", "--set", "flatten_1.enabled=off")
    assert convas("check", project)["problems"][0]["fix"] == "Insert Flatten"
    assert "needs a flat input" in refusal("train", project)
    assert "Train it first" in refusal("export", project, tmp_path / "a.onnx")


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "nowhere.convas"],
        ["trian", "x"],
        ["new", "a", "--template", "x"],
        ["train", "a", "--epochs", "0"],
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "gui", *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_commands_also_answer_in_text(table_project, people_file, capsys):
    for arguments, words in (
        (["templates"], "classic-cnn"),
        (["data", people_file], "left out"),
        (["check", table_project], "No problems"),
        (["check", table_project, "--code"], "keras.Sequential"),
        (["check", table_project, "--settings"], "training.epochs"),
        (["evaluate", table_project], "Baseline: linear"),
        (["predict", table_project, people_file], "confidence"),
    ):
        assert main([*map(str, arguments)]) == 0
        assert words in capsys.readouterr().out


def test_looking_at_a_table_and_scoring_it_build_no_graph(table_project, people_file):
    convas("evaluate", table_project)  # the first one fits the boosted trees
    for arguments in (["data", people_file], ["evaluate", table_project]):
        command = [sys.executable, "-X", "importtime", ROOT / "gui", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "pandas" in imported and not imported & {"onnx", "sklearn", "keras"}

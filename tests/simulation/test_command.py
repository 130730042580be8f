import json

import numpy as np
import pytest
from click.testing import CliRunner

from app.cli.simulate import simulate
from app.domain.errors import InvalidInput
from app.domain.method_settings import DEFAULT_METHOD
from app.simulation.labeled_file import read_labeled

QUICK_SLS2 = ["--method", "sls2", "--set", "fit_steps=25", "--initial", "20"]


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.normal(centre):.2f},{rng.choice(['red', 'blue', ''])},{kind}"
        for centre, kind in [(0, "small"), (6, "large")]
        for _ in range(60)
    ]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["size,colour,kind", *lines]))
    return path


def invoke(file, *options, env=None):
    return CliRunner().invoke(simulate, [str(file), *options], env=env, catch_exceptions=False)


def test_json_is_alone_on_stdout_and_progress_goes_to_stderr(file):
    run = invoke(file, "--label-column", "kind", *QUICK_SLS2, "--test-share", "0.25", "--json")
    result = json.loads(run.stdout)
    assert result["rows"] == 90
    assert result["human_labels"] >= 20
    assert min(result["table_accuracy"], result["test_balanced_accuracy"]) > 0.9
    assert result["seconds"] > 0
    assert "labels" in run.stderr


def test_options_are_read_from_the_environment_and_the_method_has_a_default(file):
    env = {"ROWCALL_LABEL_COLUMN": "kind", "ROWCALL_INITIAL": "30", "ROWCALL_BUDGET": "0"}
    output = invoke(file, env=env).stdout
    assert output.startswith(f"{DEFAULT_METHOD} on 120 rows")
    assert "Human labels: 30\n" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label-column", "kinds"], 'no column "kinds". The columns are "size"'),
        (["--label-column", "colour"], "has no label"),
        (["--method", "magic"], 'no method "magic"'),
        (["--set", "tau"], "NAME=VALUE"),
        (["--set", "tau=2"], "tau: Input should be less than 1"),
        (["--set", "tao=0.5"], "tao: there is no such setting"),
        (["--budget", "-1"], "budget: Input should be greater than or equal to 0"),
        (["--budget", "nan"], "budget: Input should be a finite number"),
        (["--target-accuracy", "95"], "target_accuracy: Input should be less than or equal to 1"),
    ],
)
def test_bad_input_is_named(file, options, message):
    with pytest.raises(InvalidInput, match=message):
        invoke(file, "--label-column", "kind", *QUICK_SLS2, *options)


def test_spellings_of_a_class_are_one_class_and_the_label_is_no_feature(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,kind\n0.5,Yes\n0.5,1.0\n2.5, yes\n2.5,1\n")
    frame, labels = read_labeled(path, "kind")
    assert (list(frame.columns), labels.tolist()) == (["x"], [1, 0, 1, 0])

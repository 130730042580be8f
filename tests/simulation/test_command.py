import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

from rowcall.cli.simulate import simulate
from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import DEFAULT_METHOD
from rowcall.simulation.labeled_file import read_labeled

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
        (["--set", "auto.budget=3"], 'names "auto", but "sls2" will run'),
        (["--plot", "plot.txt"], "must end in"),
        (["--plot", "no/such/folder/plot.png"], "cannot be written"),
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
    assert (list(frame.columns), labels.tolist()) == (["x"], ["yes", "1", "yes", "1"])


def test_methods_are_compared_at_equal_labels_and_plotted(file, tmp_path):
    plot = tmp_path / "plot.svg"
    options = ["--compare", "--set", "sls2.starting_labels=35", "--budget", "25", "--plot", plot]
    comparison = json.loads(invoke(file, "--label-column", "kind", *options, "--json").stdout)
    standings = comparison["standings"]
    assert [each["human_labels"] for each in standings[:2]] == [20, 30]
    for result in comparison["results"]:
        assert standings[1]["table_accuracy"][result["method"]] == dict(result["curve"])[30]
        assert f"<!-- {result['method']} -->" in plot.read_text()
    assert len(comparison["results"]) == 3


def test_several_methods_are_printed_side_by_side(file):
    options = [*QUICK_SLS2[:2], "--method", "auto", "--initial", "30", "--budget", "0"]
    output = invoke(file, "--label-column", "kind", *options).stdout
    assert output.split()[-7:] == ["Human", "labels", "sls2", "auto", "30", "100.00%", "100.00%"]


def test_baselines_run_by_name_with_their_thresholds(file):
    methods = ["--method", "random", "--method", "fixed_uncertainty"]
    options = ["--initial", "30", "--budget", "5", "--set", "fixed_uncertainty.threshold=0.01"]
    output = invoke(file, "--label-column", "kind", *methods, *options).stdout
    assert re.findall(r"Human labels: (\d+)", output) == ["35", "30"]
    assert "random  fixed_uncertainty" in output


def test_an_audit_goes_past_the_budget_to_a_certificate(file):
    options = ["--audit", "--budget", "0", "--target-accuracy", "0.8", "--json"]
    result = json.loads(invoke(file, "--label-column", "kind", *QUICK_SLS2, *options).stdout)
    certificate = result["certificate"]
    assert result["table_accuracy"] >= certificate["accuracy_at_least"] >= 0.8
    assert 20 < result["human_labels"] == 20 + certificate["audited_rows"] < 60


@pytest.fixture
def guessed(tmp_path):
    """Only the guesses tell the class."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(["small", "large"], 120)
    lines = [f"{rng.normal():.2f},{kind.upper()},90%,{kind}" for kind in kinds]
    path = tmp_path / "guessed.csv"
    path.write_text("\n".join(["size,guess,p,kind", *lines]))
    return path


def test_suggestions_label_the_table_before_any_answer_and_are_no_features(guessed):
    columns = ["--suggestion-column", "guess", "--suggestion-confidence-column", "p"]
    options = ["--label-column", "kind", *columns, "--budget", "20", "--test-share", "0.4"]
    result = json.loads(invoke(guessed, *options, "--json").stdout)
    assert (result["curve"][0], result["table_accuracy"]) == ([0, 1], 1)
    assert result["test_balanced_accuracy"] < 0.75


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--suggestion-column", "gues"], "There is no column .gues"),
        (["--suggestion-column", "kind"], "different columns"),
        (["--suggestion-column", "p"], "No value of the column .p. is a class"),
        (["--suggestion-confidence-column", "p"], "needs a column of suggestions"),
        (["--suggestion-column", "p", "--suggestion-confidence-column", "guess"], "no confidences"),
    ],
)
def test_columns_that_hold_no_suggestions_are_refused(guessed, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        invoke(guessed, "--label-column", "kind", *options)


def test_a_search_reports_what_it_found_and_plots_it(file, tmp_path):
    goal = ["--label-column", "kind", "--find", "LARGE", "--recall", "0.5"]
    result = json.loads(invoke(file, *goal, "--json").stdout)
    search = result["search"]
    assert (search["class_rows"], result["stopped"]) == (60, "The target recall is reached.")
    assert search["curve"][29] == [search["labels_to_target"], 0.5]
    assert 30 <= search["labels_to_target"] <= result["human_labels"] <= 50
    assert "certificate" not in result

    output = invoke(file, *goal, "--audit", "--plot", tmp_path / "found.svg").stdout
    assert "of the rows that your annotators would put in the class" in output
    assert re.search(r"Found: \d+ of 60", output)
    assert "Share found" in (tmp_path / "found.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--find", "huge"], 'no class "huge". There are "large"'),
        (["--find", "large", "--method", "sls2"], "only the method auto"),
        (["--find", "large", "--target-accuracy", "0.9"], "either a class to find"),
        (["--find", "large", "--recall", "95"], "recall"),
        (["--recall", "0.9"], "needs a class to find"),
    ],
)
def test_a_wrong_search_is_refused_by_name(file, options, message):
    with pytest.raises(InvalidInput, match=message):
        invoke(file, "--label-column", "kind", *options)

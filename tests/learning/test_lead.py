import io
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

from rowcall.cli.tabpfn import tabpfn
from rowcall.domain.errors import Unavailable
from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.learning.features.pool import Pool
from rowcall.learning.mapping import lay_out
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.base import StepInput
from rowcall.learning.models.ensemble import Ensemble, calibrated_temperature
from rowcall.learning.models.lead import ENSEMBLE, TABPFN, Leads, tabpfn_embeddings
from rowcall.learning.models.tabpfn_weights import FILE_NAME, TabPfnUnavailable, fetch_weights
from rowcall.learning.models.training import gather_examples
from rowcall.learning.task import Task
from tests.learning.tiny_tabpfn import tiny_checkpoint
from tests.support.labels import known_labels


@pytest.fixture(autouse=True)
def no_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("ROWCALL_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("ROWCALL_DOWNLOAD_MODELS", "true")
    monkeypatch.delenv("ROWCALL_TABPFN_CHECKPOINT", raising=False)


@pytest.fixture(scope="session")
def checkpoint(pytestconfig):
    return tiny_checkpoint(pytestconfig.cache.mkdir("tabpfn"))


@pytest.fixture
def weights(monkeypatch, checkpoint):
    monkeypatch.setenv("ROWCALL_TABPFN_CHECKPOINT", str(checkpoint))


def clusters(size=200, classes=2, columns=3):
    truth = np.arange(size) % classes
    points = np.random.default_rng(0).normal(size=(size, columns)) + 3.0 * truth[:, None]
    return Task(Pool(pd.DataFrame(points), 0), classes, 0), truth


def leads(task, labels):
    examples = gather_examples(task, (np.arange(len(labels)), labels))
    return Leads(task, examples, len(labels), temperature=1.0)


def downloading(content):
    def download(repository, name, local_dir):
        local_dir.mkdir(parents=True)
        (local_dir / name).write_bytes(content)

    return download


def accuracy(scorer, task, truth):
    return (scorer(task.pool.features(np.arange(len(truth)))).argmax(axis=1) == truth).mean()


def first_iteration(method, truth):
    answers = known_labels(np.arange(25), truth[:25])
    return method.step(StepInput(answers, np.arange(25, len(truth)), 10, {}))


def test_tabpfn_leads_an_iteration_and_labels_a_small_table(weights):
    task, truth = clusters()
    step = first_iteration(AutoAsl(task, AutoAslSettings()), truth)
    assert step.report.lead == TABPFN
    assert "Built with PriorLabs-TabPFN" in step.report.lead_reason
    assert len(step.self_rows) == 15
    assert (step.self_labels == truth[step.self_rows]).all()
    assert not isinstance(step.scorer, Ensemble)
    assert accuracy(step.scorer, task, truth) > 0.9


def test_tabpfn_learns_from_its_context(weights):
    task, truth = clusters()
    swapped = leads(task, 1 - truth[:40]).for_sample
    assert swapped.name == TABPFN
    assert accuracy(swapped.scorer, task, truth) < 0.1


def test_on_a_cpu_tabpfn_sees_a_sample_and_the_ensemble_predicts_the_table(weights, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    task, truth = clusters(size=2_000)
    step = first_iteration(AutoAsl(task, AutoAslSettings()), truth)
    assert step.report.lead == TABPFN
    assert sum(step.report.sets[n] for n in ("confident", "uncertain", "disagreement")) == 500
    assert isinstance(step.scorer, Ensemble)


@pytest.mark.parametrize(
    ("table", "labeled", "reason"),
    [
        ({"classes": 11}, 44, "at most 10 classes, and there are 11"),
        ({"columns": 501}, 20, "at most 500 features, and there are 501"),
        ({"size": 1_100}, 1_001, "at most 1,000 labels on a CPU"),
        ({"size": 300, "columns": 40}, 201, "at most 200 labels on a CPU with 40 features"),
        ({"columns": 0}, 20, "rows that differ"),
        ({}, 1, "two classes"),
    ],
)
def test_past_a_limit_the_ensemble_leads(weights, monkeypatch, table, labeled, reason):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    task, truth = clusters(**table)
    lead = leads(task, truth[:labeled]).for_sample
    assert lead.name == ENSEMBLE
    assert reason in lead.reason


@pytest.mark.parametrize(
    ("table", "labeled", "sample"),
    [({"classes": 10}, 40, 500), ({"size": 1_100}, 1_000, 500), ({"columns": 40}, 200, 100)],
)
def test_at_a_limit_tabpfn_still_leads(weights, monkeypatch, table, labeled, sample):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    task, truth = clusters(**table)
    lead = leads(task, truth[:labeled]).for_sample
    assert (lead.name, lead.sample_rows) == (TABPFN, sample)


def test_the_command_downloads_into_the_data_folder_and_runs_the_weights(
    monkeypatch, tmp_path, checkpoint
):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", downloading(checkpoint.read_bytes()))
    result = CliRunner().invoke(tabpfn, ["--data-dir", str(tmp_path / "other")])
    assert result.exit_code == 0
    assert str(tmp_path / "other" / "models" / FILE_NAME) in result.output
    assert "It loads and predicts" in result.output


@pytest.mark.parametrize("damage", ["cut short", "not numbers"])
def test_the_command_refuses_damaged_weights(monkeypatch, checkpoint, damage):
    import torch

    saved, file = torch.load(checkpoint), io.BytesIO()
    if damage == "not numbers":
        for values in saved["state_dict"].values():
            values.fill_(torch.nan)
    torch.save(saved, file)
    content = file.getvalue()[: 5_000 if damage == "cut short" else None]
    monkeypatch.setattr("huggingface_hub.hf_hub_download", downloading(content))
    with pytest.raises(Unavailable, match="cannot run with this file"):
        CliRunner().invoke(tabpfn, catch_exceptions=False)


@pytest.mark.parametrize(("content", "reason"), [(b"junk", "damaged"), (None, "name a file")])
def test_a_bad_checkpoint_falls_back(monkeypatch, tmp_path, content, reason):
    if content:
        (tmp_path / "bad.ckpt").write_bytes(content)
    monkeypatch.setenv("ROWCALL_TABPFN_CHECKPOINT", str(tmp_path / "bad.ckpt"))
    task, truth = clusters()
    step = first_iteration(AutoAsl(task, AutoAslSettings()), truth)
    assert step.report.lead == ENSEMBLE
    assert reason in step.report.lead_reason
    assert accuracy(step.scorer, task, truth) > 0.9


def test_embeddings_put_rows_of_one_class_together(weights):
    task, truth = clusters(size=600)
    examples, features = leads(task, truth[:40]).examples, task.pool.features(np.arange(600))
    embedded = tabpfn_embeddings(task, examples, features)
    assert (embedded.shape, embedded.dtype) == ((600, 32), np.float32)
    centres = np.array([embedded[truth == label].mean(axis=0) for label in (0, 1)])
    nearest = np.linalg.norm(embedded[:, None] - centres, axis=2).argmin(axis=1)
    assert (nearest == truth).mean() > 0.9
    alone = tabpfn_embeddings(task, examples, features[599:])
    assert alone == pytest.approx(embedded[599:], abs=1e-3)


def map_of(task, truth):
    return lay_out(task, known_labels(np.arange(40), truth[:40]), [], tabpfn_leads=True)


@pytest.mark.parametrize(("columns", "rows"), [(3, 260), (100, 240)])
def test_the_map_is_of_tabpfns_embeddings_of_as_many_rows_as_a_cpu_has_time_for(
    weights, monkeypatch, columns, rows
):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    task, truth = clusters(size=260, columns=columns)
    layout = map_of(task, truth)
    assert "Built with PriorLabs-TabPFN" in layout.space
    assert layout.places.shape == (rows, 2)
    assert set(range(40)) <= set(layout.rows)
    classes = truth[layout.rows]
    assert KNeighborsClassifier().fit(layout.places, classes).score(layout.places, classes) > 0.9


def test_the_map_of_a_table_too_wide_for_tabpfn_is_of_its_features(weights, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    layout = map_of(*clusters(size=200, columns=121))
    assert (len(layout.rows), layout.space) == (200, "the features that the model learns from")


def test_embeddings_without_weights_give_the_reason():
    task, truth = clusters()
    with pytest.raises(TabPfnUnavailable, match="not downloaded yet"):
        tabpfn_embeddings(task, leads(task, truth[:40]).examples, task.pool.features(truth))


def test_a_refused_download_is_the_leads_reason(monkeypatch):
    def refuse(*_, **__):
        refusal = OSError("https://name:secret@proxy")
        refusal.response = SimpleNamespace(status_code=403)
        raise FileNotFoundError from refusal

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    outcome = fetch_weights()
    assert "could not be downloaded (the model hub answered 403)" in outcome
    assert "secret" not in outcome
    task, truth = clusters()
    assert first_iteration(AutoAsl(task, AutoAslSettings()), truth).report.lead_reason == outcome
    with pytest.raises(Unavailable, match="answered 403"):
        CliRunner().invoke(tabpfn, catch_exceptions=False)


def test_the_next_round_picks_up_downloaded_weights(monkeypatch, checkpoint):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", downloading(checkpoint.read_bytes()))
    task, truth = clusters()
    method = AutoAsl(task, AutoAslSettings())
    assert first_iteration(method, truth).report.lead == ENSEMBLE
    assert FILE_NAME in fetch_weights()
    assert first_iteration(method, truth).report.lead == TABPFN


def test_nothing_is_downloaded_when_downloads_are_off(monkeypatch):
    calls = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *args, **_: calls.append(args))
    monkeypatch.setenv("ROWCALL_DOWNLOAD_MODELS", "false")
    assert "ROWCALL_DOWNLOAD_MODELS is off" in fetch_weights()
    assert calls == []


def test_without_weights_a_round_loads_neither_torch_nor_the_hub(pytestconfig):
    script = """
import sys
from tests.learning.test_lead import *
task, truth = clusters()
print(first_iteration(AutoAsl(task, AutoAslSettings()), truth).report.lead)
print({"torch", "tabpfn", "huggingface_hub"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath)
    assert printed.decode().splitlines() == [ENSEMBLE, "set()"]


def test_calibration_sharpens_a_good_ensemble_and_softens_one_that_guesses():
    task, truth = clusters()
    noise = np.random.default_rng(1).permutation(truth)
    assert calibrated_temperature(task, leads(task, truth).examples) < 1
    assert calibrated_temperature(task, leads(task, noise).examples) > 2

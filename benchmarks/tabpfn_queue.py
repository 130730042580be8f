"""Check that the queue stays full while TabPFN leads on 50,000 rows, through a real server.

    python -m benchmarks.tabpfn_queue [--features 8 40] [--imported 100] [--answers 100] [--pause 1]

The checkpoint has the published size and random weights, so only its timings mean anything.
"""

import argparse
import json
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median

import pandas as pd
import torch
from sklearn.datasets import make_classification
from tabpfn.architectures.tabpfn_v2 import TabPFNV2Config, get_architecture

from rowcall.learning.models.lead import TABPFN
from tests.support.project import Project
from tests.support.server import Server, wait_for

ROWS = 50_000


def save_random_checkpoint(path: Path) -> None:
    torch.manual_seed(0)
    config = TabPFNV2Config(
        max_num_classes=10, emsize=192, nlayers=12, nhead=6, features_per_group=2
    )
    torch.save(
        {"state_dict": get_architecture(config).state_dict(), "config": asdict(config)}, path
    )


def answer_steadily(project: Project, truth: list[str], count: int, pause: float) -> list[float]:
    """For each time that the queue was empty, the seconds until it had a row."""
    waits = []
    for _ in range(count):
        began = time.perf_counter()
        if not (rows := project.lease(1)):
            rows = wait_for(lambda: project.lease(1), "a row")
            waits.append(round(time.perf_counter() - began, 1))
        time.sleep(pause)
        project.answer({row: truth[row - 1] for row in rows})
    return waits


def measure(server: Server, features: int, options: argparse.Namespace) -> dict[str, object]:
    points, labels = make_classification(ROWS, features, random_state=0)
    truth = [("no", "yes")[label] for label in labels]
    table = pd.DataFrame(points.round(3)).add_prefix("x")
    # Random weights are never sure, so imported labels stand in for the self-labels of a real run.
    table["label"] = pd.Series(truth[: options.imported], dtype=object)
    project = Project.create(
        server.client("owner", admin=True),
        table.to_csv(index=False).encode(),
        classes=["no", "yes"],
        label_column="label",
        method="autoasl",
        audit=False,
    )
    waits = answer_steadily(project, truth, options.answers, options.pause)
    rounds = [one for one in project.get("/rounds", limit=100) if one["human_labels"]]
    seconds = [one["seconds"] for one in rounds if one["report"]["lead"] == TABPFN]
    return {
        "features": features,
        "waits for a row, s": waits,
        "rounds": len(rounds),
        "rounds that TabPFN led": len(seconds),
        "median round that it led, s": round(median(seconds or [0]), 1),
        "longest round, s": round(max(one["seconds"] for one in rounds), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", type=int, default=[40])
    parser.add_argument("--imported", type=int, default=0, help="labels that come with the file")
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pause", type=float, default=1, help="seconds for each answer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "random.ckpt")
        save_random_checkpoint(checkpoint)
        with Server(Path(folder), tabpfn_checkpoint=checkpoint) as server:
            for features in options.features:
                print(json.dumps(measure(server, features, options), indent=2), flush=True)


if __name__ == "__main__":
    main()

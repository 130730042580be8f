"""kill -9 the web process, the worker or both, many times, and check that nothing changes.

python -m benchmarks.kills --kills 200
"""

import argparse
import tempfile
from pathlib import Path

from rowcall.domain.method_settings import PROJECT_METHODS
from tests.support.kills import survive
from tests.support.server import Server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        done = survive(server, options.kills, list(PROJECT_METHODS), options.seed)
    print("Every run ended as it does undisturbed. Kills by phase and by target:", dict(done))


if __name__ == "__main__":
    main()

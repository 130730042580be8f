"""A tiny TabPFN checkpoint, trained here so that tests can run the real library offline.

It shows that the code path works. Its accuracy says nothing about TabPFN's.
"""

import zlib
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

STEPS = 450
TASKS, ROWS, CONTEXT = 10, 32, 20


def tiny_checkpoint(folder):
    """The checkpoint's path. The first process to ask trains it while any others wait."""
    recipe = zlib.crc32(Path(__file__).read_bytes() + version("tabpfn").encode())
    path = folder / f"tiny-{recipe}.ckpt"
    with FileLock(folder / "lock"):
        if not path.exists():
            _train(folder / "partial")
            (folder / "partial").rename(path)
    return path


def _train(path):
    import torch
    from tabpfn.architectures.tabpfn_v2 import TabPFNV2Config, get_architecture

    torch.manual_seed(0)
    config = TabPFNV2Config(max_num_classes=10, emsize=32, nlayers=3, nhead=2, features_per_group=2)
    network = get_architecture(config)
    _start_as_nearest_neighbours(network)
    optimizer = torch.optim.Adam(network.parameters(), 2e-3, betas=(0.9, 0.95))
    for _ in range(STEPS):
        points, labels = _cluster_tasks(torch)
        logits = network(points, labels[:CONTEXT].float())
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels[CONTEXT:].flatten())
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
    torch.save({"state_dict": network.state_dict(), "config": asdict(config)}, path)


def _start_as_nearest_neighbours(network):
    """Let attention copy from similar rows. From a random start, most seeds never leave chance."""
    for layer in network.modules():
        if hasattr(layer, "q_projection"):
            layer.k_projection.weight.data.copy_(layer.q_projection.weight)
            layer.out_projection.weight.data.copy_(0.5 * layer.v_projection.weight.T)


def _cluster_tasks(torch):
    """Points of shape (rows, tasks, columns) around two random centres, in uneven shares."""
    columns = int(torch.randint(2, 7, ()))
    labels = (torch.rand(ROWS, TASKS) < 0.15 + 0.7 * torch.rand(TASKS)).long()
    centres = 3 * torch.randn(2, TASKS, columns)
    return centres[labels, torch.arange(TASKS)] + torch.randn(ROWS, TASKS, columns), labels

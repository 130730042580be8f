"""VIME (Yoon et al., 2020): self-supervised pretraining, then semi-supervised training."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.models.training import Examples

CORRUPTED_SHARE = 0.3
VALUE_WEIGHT = 2.0
CONSISTENCY_WEIGHT = 0.1
"""At the authors' default of 1, with 25 labels, it gave nearly every row the same class."""
COPIES, BATCH, HIDDEN, STEPS = 3, 128, 100, 300


def vime_predictions(labeled: Examples, unlabeled: Floats, test: Floats, seed: int) -> Ints:
    torch.manual_seed(seed)
    known, pool, queries = (
        torch.tensor(points, dtype=torch.float32) for points in (labeled.points, unlabeled, test)
    )
    encoder = _pretrain(pool)
    predictor = _train(encoder, known, torch.tensor(labeled.labels), pool)
    return predictor(encoder(queries)).argmax(dim=1).numpy()


def _batch(pool: Tensor) -> Tensor:
    return pool[torch.randint(len(pool), (BATCH,))]


def _corrupt(rows: Tensor, pool: Tensor) -> Tensor:
    """Some cells take their column's value in another row."""
    others = pool.gather(0, torch.randint(len(pool), rows.shape))
    return torch.where(torch.rand(rows.shape) < CORRUPTED_SHARE, others, rows)


def _pretrain(pool: Tensor) -> nn.Module:
    """An encoder from which the corrupted cells and their true values can be read."""
    width = pool.shape[1]
    encoder = nn.Sequential(nn.Linear(width, width), nn.ReLU())
    network = nn.Sequential(encoder, nn.Linear(width, 2 * width))
    optimizer = torch.optim.Adam(network.parameters(), 1e-2, fused=True)
    for _ in range(STEPS):
        rows = _batch(pool)
        corrupted = _corrupt(rows, pool)
        mask, values = network(corrupted).chunk(2, dim=1)
        mask_loss = binary_cross_entropy_with_logits(mask, (corrupted != rows).float())
        _descend(optimizer, mask_loss + VALUE_WEIGHT * mse_loss(values, rows))
    return encoder.requires_grad_(False)


def _train(encoder: nn.Module, known: Tensor, labels: Tensor, pool: Tensor) -> nn.Module:
    predictor = nn.Sequential(
        nn.Linear(pool.shape[1], HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, int(labels.max()) + 1),
    )
    optimizer = torch.optim.Adam(predictor.parameters(), 1e-3, fused=True)
    for _ in range(STEPS):
        copies = _corrupt(_batch(pool).repeat(COPIES, 1), pool)
        chances = predictor(encoder(copies)).softmax(dim=1)
        spread = chances.view(COPIES, BATCH, -1).var(dim=0, correction=0)
        loss = cross_entropy(predictor(encoder(known)), labels)
        _descend(optimizer, loss + CONSISTENCY_WEIGHT * spread.mean())
    return predictor


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

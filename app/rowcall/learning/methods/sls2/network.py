"""Several MLPs held as one stack of float32 arrays, so that one product serves every member."""

import threading
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import Self

import numpy as np

from rowcall.learning.arrays import Floats, Ints

HIDDEN = (100, 100)
SCORING_ROWS = 256
"""Few enough for the hidden layers to stay in the processor's cache."""

# Subnormal floats are many times slower. These keep supports and Adam's moments out of that range.
LOWEST_LOGIT = -25
GRADIENT_FLOOR = 1e-15

_scratch = threading.local()


@dataclass
class Networks:
    shape: Ints
    """The number of members, then the width of each layer from the input to the output."""
    weights: Floats
    """Every parameter in one flat array."""
    moments: Floats
    """Adam's two decaying sums, of shape (2, parameters)."""
    steps: int = 0

    @classmethod
    def untrained(cls, members: int, inputs: int, classes: int, rng: np.random.Generator) -> Self:
        widths = (inputs, *HIDDEN, classes)
        parts = [
            rng.uniform(-1, 1, members * (fan_in + 1) * fan_out) * np.sqrt(6 / (fan_in + fan_out))
            for fan_in, fan_out in pairwise(widths)
        ]
        weights = np.concatenate(parts, dtype=np.float32)
        return cls(np.array([members, *widths]), weights, np.zeros((2, len(weights)), np.float32))

    @property
    def members(self) -> int:
        return int(self.shape[0])

    def supports(self, inputs: Floats) -> Floats:
        """Each member's class probabilities, of shape (members, rows, classes)."""
        layers = self._layers(self.weights)
        supports = np.empty((self.members, len(inputs), self.shape[-1]), np.float32)
        for first in range(0, len(inputs), SCORING_ROWS):
            block = slice(first, first + SCORING_ROWS)
            supports[:, block] = _forward(layers, inputs[block])[-1]
        return supports

    def learn(self, inputs: Floats, labels: Ints, counts: Floats, rate: float) -> float:
        """Take one Adam step, member m seeing row r `counts[m, r]` times. Return the mean loss."""
        gradient, loss = self.gradient(inputs, labels, counts)
        gradient += GRADIENT_FLOOR
        self.steps += 1
        total, squares = self.moments
        total *= 0.9
        total += gradient
        squares *= 0.999
        squares += np.square(gradient, out=gradient)
        change = np.sqrt(squares, out=gradient)
        change += 1e-8 / 0.001**0.5
        np.divide(total, change, out=change)
        change *= rate * 0.1 / (1 - 0.9**self.steps) * ((1 - 0.999**self.steps) / 0.001) ** 0.5
        self.weights -= change
        return loss

    def gradient(self, inputs: Floats, labels: Ints, counts: Floats) -> tuple[Floats, float]:
        """The gradient of each member's cross-entropy, and that loss averaged over the members."""
        layers = self._layers(self.weights)
        # A third of a bootstrap's counts are 0, so each member takes only the rows that it sees.
        most_seen = np.count_nonzero(counts, axis=1).max()
        seen = np.argsort(counts == 0, axis=1, kind="stable")[:, :most_seen]
        member = np.arange(self.members)[:, None]
        *activations, error = _forward(layers, inputs[seen])
        shares = counts[member, seen] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        truth = (member, np.arange(most_seen), labels[seen])
        loss = -float((shares * np.log(error[truth])).sum()) / self.members
        error[truth] -= 1
        error *= shares[:, :, None]
        gradient = np.empty_like(self.weights)
        for depth, by_layer in reversed(list(enumerate(self._layers(gradient)))):
            below = activations[depth]
            np.matmul(below.swapaxes(1, 2), error, out=by_layer)
            if depth:
                is_active = below > 0
                np.matmul(error, layers[depth].swapaxes(1, 2), out=below)
                below *= is_active
                error = below[..., :-1]
        return gradient, loss

    def _layers(self, flat: Floats) -> list[Floats]:
        """Views of a flat array as each layer's matrices, whose last rows are the biases."""
        layers, first = [], 0
        for fan_in, fan_out in pairwise(self.shape[1:].tolist()):
            end = first + self.members * (fan_in + 1) * fan_out
            layers.append(flat[first:end].reshape(self.members, fan_in + 1, fan_out))
            first = end
        return layers


def _forward(layers: list[Floats], inputs: Floats) -> list[Floats]:
    """Each layer's input, with a column of ones for the biases, and then the supports."""
    outputs = [_with_ones(0, inputs.shape, layers[0])]
    outputs[0][..., :-1] = inputs
    for depth, layer in enumerate(layers[:-1], start=1):
        values = _with_ones(depth, (len(layer), inputs.shape[-2], layer.shape[2]), layer)
        np.matmul(outputs[-1], layer, out=values[..., :-1])
        outputs.append(np.maximum(values, np.zeros_like(values[0]), out=values))
    return [*outputs, _softmax(outputs[-1] @ layers[-1])]


def _with_ones(depth: int, shape: tuple[int, ...], like: Floats) -> Floats:
    """Memory that this thread reuses: asking the system for it anew took a third of each step."""
    shape = (*shape[:-1], shape[-1] + 1)
    held, name = vars(_scratch), f"{like.dtype.char}{depth}"
    if len(held.get(name, ())) < prod(shape):
        held[name] = np.empty(prod(shape), like.dtype)
    values: Floats = held[name][: prod(shape)].reshape(shape)
    values[..., -1] = 1
    return values


def _softmax(logits: Floats) -> Floats:
    by_class = logits.swapaxes(1, 2).copy()  # NumPy is slow to reduce a short last axis.
    powers: Floats = np.exp(
        np.maximum(by_class - by_class.max(axis=1, keepdims=True), LOWEST_LOGIT)
    )
    powers /= powers.sum(axis=1, keepdims=True)
    return powers.swapaxes(1, 2)

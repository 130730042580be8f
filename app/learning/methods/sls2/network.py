"""Several MLPs held as one stack of float32 arrays, so that one product serves every member."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from app.learning.method import Floats, Ints

HIDDEN = (100, 100)
SCORING_ROWS = 256
"""Few enough for the hidden layers to stay in the processor's cache."""

# Subnormal floats are many times slower. These keep supports and Adam's moments out of that range.
LOWEST_LOGIT = -25
GRADIENT_FLOOR = 1e-15

Layer = tuple[Floats, Floats]


@dataclass
class Networks:
    shape: Ints
    """The number of members, then the width of each layer from the input to the output."""
    weights: Floats
    """Every parameter in one flat array."""
    moments: Floats
    """Adam's two running means, of shape (2, parameters)."""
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
        mean, square = self.moments
        mean *= 0.9
        mean += 0.1 * gradient
        square *= 0.999
        square += 0.001 * np.square(gradient, out=gradient)
        change = np.sqrt(square, out=gradient)
        change += 1e-8
        np.divide(mean, change, out=change)
        change *= rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.weights -= change
        return loss

    def gradient(self, inputs: Floats, labels: Ints, counts: Floats) -> tuple[Floats, float]:
        """The gradient of each member's cross-entropy, and that loss averaged over the members."""
        layers = self._layers(self.weights)
        *activations, error = _forward(layers, inputs)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        truth = (slice(None), np.arange(len(labels)), labels)
        loss = -float((shares * np.log(error[truth])).sum()) / self.members
        error[truth] -= 1
        error *= shares[:, :, None]
        gradient = np.empty_like(self.weights)
        for depth, (by_matrix, by_bias) in reversed(list(enumerate(self._layers(gradient)))):
            np.matmul(activations[depth].swapaxes(-1, -2), error, out=by_matrix)
            error.sum(axis=1, keepdims=True, out=by_bias)
            if depth:
                error = error @ layers[depth][0].swapaxes(1, 2)
                error *= activations[depth] > 0
        return gradient, loss

    def _layers(self, flat: Floats) -> list[Layer]:
        """Views of a flat array as each layer's matrices and biases."""
        layers, first = [], 0
        for fan_in, fan_out in pairwise(self.shape[1:].tolist()):
            end = first + self.members * (fan_in + 1) * fan_out
            block = flat[first:end].reshape(self.members, fan_in + 1, fan_out)
            layers.append((block[:, :-1], block[:, -1:]))
            first = end
        return layers


def _forward(layers: list[Layer], inputs: Floats) -> list[Floats]:
    """The inputs, each hidden layer's output, and the supports."""
    outputs = [inputs]
    for depth, (matrix, bias) in enumerate(layers, start=1):
        values = outputs[-1] @ matrix
        values += bias
        outputs.append(np.maximum(values, 0, out=values) if depth < len(layers) else values)
    outputs[-1] = _softmax(outputs[-1])
    return outputs


def _softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(np.maximum(logits - logits.max(axis=2, keepdims=True), LOWEST_LOGIT))
    powers /= powers.sum(axis=2, keepdims=True)
    return powers

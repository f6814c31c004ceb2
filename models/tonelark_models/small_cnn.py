"""The paper's convolutional baseline, in NumPy, so that evaluating needs no PyTorch."""

from typing import Any, Self

import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from tonelark_models.arrays import Floats

_KERNEL, _STRIDE = 4, 2
_BATCH = 32
_LEARNING_RATE, _MOMENTUM, _DECAY = 0.02, 0.9, 1e-3
_FURTHEST_SHIFT = 2
"""Bands. Training spectrograms are moved up and down, as another voice would move them."""


class SmallCNN(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Two strided convolutions along time and a dense layer, on (tokens, frames, bands)."""

    def __init__(self, channels: int = 32, epochs: int = 30, random_state: int = 0) -> None:
        self.channels = channels
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.mean_, self.scale_ = X.mean(axis=(0, 1)), X.std() + 1e-6
        _, frames, bands = X.shape
        shapes = [
            (bands * _KERNEL, self.channels),
            (self.channels * _KERNEL, self.channels),
            (_shortened(_shortened(frames)) * self.channels, len(self.classes_)),
        ]
        # Each layer's last row is its bias.
        self.layers_ = [
            rng.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
            for inputs, outputs in shapes
        ]
        velocities = [np.zeros_like(layer) for layer in self.layers_]
        for epoch in range(self.epochs):
            rate = _LEARNING_RATE * (1 - epoch / self.epochs)
            shifts = rng.integers(-_FURTHEST_SHIFT, _FURTHEST_SHIFT + 1, (len(X), 1, 1))
            shifted = np.take_along_axis(X, (np.arange(bands) + shifts).clip(0, bands - 1), axis=2)
            for batch in np.array_split(rng.permutation(len(X)), -(-len(X) // _BATCH)):
                gradients = self.gradients(shifted[batch], codes[batch])
                for layer, speed, gradient in zip(self.layers_, velocities, gradients, strict=True):
                    speed *= _MOMENTUM
                    speed += gradient + _DECAY * layer
                    layer -= rate * speed
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return self._forward(X)[0]

    def predict(self, X: Floats) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels

    def gradients(self, X: Floats, codes: NDArray[np.intp]) -> list[Floats]:
        """Of the mean cross-entropy, for each layer."""
        error, inputs, (first, second) = self._forward(X)
        error[np.arange(len(X)), codes] -= 1
        error /= len(X)
        at_second = (error @ self.layers_[2][:-1].T).reshape(second.shape) * (second > 0)
        at_windows = (at_second @ self.layers_[1][:-1].T).reshape(*second.shape, _KERNEL)
        at_first = np.zeros_like(first)
        for tap in range(_KERNEL):
            at_first[:, tap::_STRIDE][:, : second.shape[1]] += at_windows[..., tap]
        errors = (at_first * (first > 0), at_second, error)
        rows = [(_flat(given), _flat(own)) for given, own in zip(inputs, errors, strict=True)]
        return [np.vstack((given.T @ own, own.sum(axis=0))) for given, own in rows]

    def _forward(self, X: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
        """The probabilities, each layer's input, and the convolutions' outputs."""
        inputs, outputs = [], [(X - self.mean_) / self.scale_]
        for layer in self.layers_[:2]:
            windows = sliding_window_view(outputs[-1], _KERNEL, axis=1)[:, ::_STRIDE]
            inputs.append(windows.reshape(*windows.shape[:2], -1))
            outputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        inputs.append(outputs[-1].reshape(len(X), -1))
        scores = inputs[-1] @ self.layers_[2][:-1] + self.layers_[2][-1]
        return scipy.special.softmax(scores, axis=1), inputs, outputs[1:]


def _shortened(frames: int) -> int:
    return (frames - _KERNEL) // _STRIDE + 1


def _flat(values: Floats) -> Floats:
    return values.reshape(-1, values.shape[-1])

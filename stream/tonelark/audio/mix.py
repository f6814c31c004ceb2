"""Mixes channels to one, without losing speech to a dead or inverted channel."""

import numpy as np
from msgspec import Struct

from tonelark.state import Doubles, Floats, no_floats

_BLOCK = 512


class Mixer(Struct):
    """Weights each channel by its share of the energy so far, inverted if it is out of phase."""

    covariance: Doubles
    tail: Floats

    @classmethod
    def of(cls, channels: int) -> "Mixer":
        return cls(np.eye(channels) * 1e-12, no_floats(channels))

    def push(self, samples: Floats) -> Floats:
        """Mix samples of shape (time, channels), in whole blocks so that cuts do not matter."""
        channels = len(self.covariance)
        if channels == 1:
            return samples[:, 0]
        pending = np.concatenate((self.tail, samples))
        whole = len(pending) // _BLOCK * _BLOCK
        self.tail = pending[whole:].copy()
        blocks = pending[:whole].reshape(-1, _BLOCK, channels).transpose(0, 2, 1).copy()
        # Differences ignore an offset or hum that the channels have in common.
        slopes = np.diff(blocks)
        products = np.vecdot(slopes[:, :, None], slopes[:, None])
        totals = np.cumsum(np.concatenate((self.covariance[None], products)), axis=0)
        self.covariance = totals[-1].copy()
        mixed: Floats = (blocks * _weights(totals[1:])[:, :, None]).sum(axis=1).ravel()
        return mixed

    def flush(self) -> Floats:
        mixed: Floats = np.vecdot(self.tail, _weights(self.covariance[None]))
        return mixed


def _weights(covariances: Doubles) -> Floats:
    energy = np.diagonal(covariances, axis1=1, axis2=2)
    share = energy / energy.sum(axis=1, keepdims=True)
    block, reference = np.arange(len(share)), (share > 0.1).argmax(axis=1)
    correlation = covariances[block, reference] / np.sqrt(energy * energy[block, reference, None])
    signed: Floats = np.where(correlation < -0.5, -share, share).astype(np.float32)
    return signed

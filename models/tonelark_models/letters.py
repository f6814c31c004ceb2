"""Guesses a word's phones from its letters: a small network reads nine letters at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

ALPHABET = " abcdefghijklmnopqrstuvwxyz"
REACH = 4
"""Letters seen on each side."""
_RIVAL = 0.15
"""A letter's second sound makes another pronunciation when it is at least this likely."""
_MOST_RIVALS = 3


def windows(letters: str) -> NDArray[np.intp]:
    """For each letter, the rows of the first layer that it and its neighbours select."""
    codes = np.array([ALPHABET.index(letter) for letter in " " * REACH + letters + " " * REACH])
    offsets = np.arange(2 * REACH + 1)
    rows: NDArray[np.intp] = sliding_window_view(codes, len(offsets)) + offsets * len(ALPHABET)
    return rows


class LetterModel:
    def __init__(self, sounds: Sequence[str], arrays: Mapping[str, NDArray[Any]]) -> None:
        self._sounds = [sound.split() for sound in sounds]
        self._first, self._second, self._second_bias, self._last, self._last_bias = (
            arrays[f"letters_{layer}"].astype(np.float32) for layer in range(5)
        )

    def guess(self, word: str) -> list[tuple[str, ...]]:
        """The likeliest pronunciations, best first. Only the letters a to z count."""
        letters = "".join(letter for letter in word if letter in ALPHABET[1:])
        if not letters:
            return []
        hidden = self._first[windows(letters)].sum(axis=1).clip(0)
        hidden = (hidden @ self._second.T + self._second_bias).clip(0)
        scores = hidden @ self._last.T + self._last_bias
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        second, best = np.argsort(odds)[:, -2:].T
        places = np.arange(len(letters))
        doubt = odds[places, second] / odds.sum(axis=1)
        doubtful = [place for place in np.argsort(-doubt)[:_MOST_RIVALS] if doubt[place] >= _RIVAL]
        choices = [best, *(np.where(places == place, second, best) for place in doubtful)]
        ways = (tuple(phone for sound in each for phone in self._sounds[sound]) for each in choices)
        return [way for way in dict.fromkeys(ways) if way]

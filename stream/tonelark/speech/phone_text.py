"""A passage as the symbols that a recogniser hears."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from tonelark.languages.base import Pronunciation, Way
from tonelark.materials.passage import Passage

BLANK = 0
"""The symbol for "nothing new", as in every CTC model."""
_KEY_LENGTH = 4
_MOST_PLACES = 6
"""A run of symbols that is in more places than this says little about where the reader is."""
_LEAST_HITS, _DRIFT = 5, 6


class PhoneText:
    def __init__(
        self,
        passage: Passage,
        symbols: Sequence[str],
        pronounce: Callable[[tuple[str, ...]], Pronunciation],
    ) -> None:
        codes = {symbol: code for code, symbol in enumerate(symbols)}
        readings = [(word.spoken, *word.also_spoken) for word in passage.words]
        said = {own: [pronounce(spoken) for spoken in own] for own in set(readings)}

        def coded(ways: Iterable[Way]) -> list[list[int]]:
            return [[codes[symbol] for symbol in way] for way in dict.fromkeys(ways)]

        ways = {
            key: coded(chain(*(each.ways for each in own), *(each.accented for each in own)))
            for key, own in said.items()
        }
        weak = {key: coded(own[0].weak) for key, own in said.items()}
        self.ways = [ways[own] for own in readings]
        """Each word's pronunciations. A word with none is passed over, and gets no label."""
        self.weak_ways = [weak[own] for own in readings]
        usual = [ways[0] if ways else [BLANK] for ways in self.ways]
        self.chain = np.fromiter(chain(*usual), np.intp)
        """The usual pronunciations, end to end."""
        self.starts = np.cumsum([0, *map(len, usual)])
        """Where each word starts in the chain, and then its length."""
        self.opens_sentence = np.zeros(len(usual) + 1, bool)
        self.opens_sentence[passage.bounds] = True

    def __len__(self) -> int:
        return len(self.ways)

    def last_symbol(self, word: int) -> int:
        return int(self.chain[self.starts[word + 1] - 1]) if word >= 0 else BLANK

    def locate(self, heard: Sequence[int]) -> int | None:
        """The word from which these symbols were clearly read, at a cost that is the same for
        any length of passage."""
        offsets = np.sort(
            [
                place - at
                for at, key in enumerate(_keys(heard))
                for place in self._places.get(key, ())
            ]
        )
        hits = np.searchsorted(offsets, offsets + _DRIFT) - np.arange(len(offsets))
        if hits.max(initial=0) < _LEAST_HITS:
            return None
        return max(int(np.searchsorted(self.starts, offsets[hits.argmax()], "right")) - 1, 0)

    @cached_property
    def _places(self) -> dict[tuple[int, ...], list[int]]:
        places = defaultdict(list)
        for place, key in enumerate(_keys(self.chain.tolist())):
            places[key].append(place)
        return {key: own for key, own in places.items() if len(own) <= _MOST_PLACES}


def _keys(symbols: Sequence[int]) -> list[tuple[int, ...]]:
    return list(zip(*(symbols[shift:] for shift in range(_KEY_LENGTH)), strict=False))

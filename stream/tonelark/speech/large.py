"""A large pretrained CTC model that spells, such as wav2vec2, in place of the speech encoder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.special

from tonelark.audio.resample import RATE
from tonelark.errors import TonelarkError
from tonelark.frames.spectrum import HOP
from tonelark.frames.table import Frames
from tonelark.languages.base import Pronounce, Pronunciation
from tonelark.languages.english.g2p import LONGEST_WORD
from tonelark.languages.english.spoken import spoken_english
from tonelark.speech.recogniser import Recogniser, Recognition
from tonelark.state import Floats
from tonelark_models.letters import ALPHABET
from tonelark_models.storage import SHIPPED, load_model

HUB_MODEL = "facebook/wav2vec2-base-960h"
LETTERS = ALPHABET[1:]
_STEP_SAMPLES = 320
# The model cannot stream, so it hears overlapping windows. These are in steps.
_PAST, _FRESH, _AHEAD = 75, 50, 25
_WINDOW = _PAST + _FRESH + _AHEAD
_SOFTENING = 2.0
"""It is far too sure of itself on voices unlike its audiobooks."""


class LargeRecogniser(Recogniser):
    """`spell` gives logits (steps, tokens) for 16 kHz samples, and `tokens` names the columns."""

    step = _STEP_SAMPLES / RATE
    symbols = ("", *LETTERS)

    def __init__(self, name: str, tokens: Sequence[str], spell: Callable[[Floats], Floats]) -> None:
        lower = [token.lower() for token in tokens]
        if not set(LETTERS) <= set(lower):
            raise TonelarkError("bad_model", f"'{name}' does not spell with the letters a to z.")
        self.name, self._spell = name, spell
        self._letters = [lower.index(letter) for letter in LETTERS]
        self.use(load_model(SHIPPED / "verdicts-large"))

    def lexicon(self, pronounce: Pronounce, overrides: Mapping[str, str]) -> Pronounce:
        # Only a sounds-like spelling is of use here, and ARPAbet is in capitals.
        respelt = {
            spoken_english(word): [way for way in said.split("/") if not way.isupper()]
            for word, said in overrides.items()
        }

        def letters(spoken: tuple[str, ...]) -> Pronunciation:
            spellings = ["".join(spoken), *respelt.get(spoken, [])]
            ways = (tuple(c for c in each.lower() if c in LETTERS) for each in spellings)
            return Pronunciation(tuple(way[:LONGEST_WORD] for way in ways if way))

        return letters

    def begin(self) -> Recognition:
        recognition = super().begin()
        recognition.past = np.zeros(_PAST * _STEP_SAMPLES, np.float32)
        return recognition

    def listen(self, recognitions: Sequence[Recognition], frames: Sequence[Frames]) -> None:
        for recognition, own in zip(recognitions, frames, strict=True):
            if own.samples is not None:
                self._hear(recognition, own.samples)

    def flush(self, recognition: Recognition) -> None:
        self._hear(recognition, np.zeros((_FRESH + _AHEAD) * _STEP_SAMPLES, np.float32))

    def steps_in(self, frames: int) -> int:
        return max(frames * HOP // _STEP_SAMPLES - _AHEAD, 0) // _FRESH * _FRESH

    def scores_of(self, samples: Floats) -> Floats:
        odds = scipy.special.softmax(self._spell(samples) / _SOFTENING, axis=1)[:, self._letters]
        # Spaces and apostrophes count as blanks.
        scores: Floats = np.log(np.column_stack((1 - odds.sum(axis=1), odds)).clip(1e-9))
        return scores

    def _hear(self, recognition: Recognition, samples: Floats) -> None:
        recognition.past = np.concatenate((recognition.past, samples))
        while len(recognition.past) >= _WINDOW * _STEP_SAMPLES:
            scores = self.scores_of(recognition.past[: _WINDOW * _STEP_SAMPLES])
            recognition.scores = np.concatenate(
                (recognition.scores, scores[_PAST : _PAST + _FRESH])
            )
            recognition.past = recognition.past[_FRESH * _STEP_SAMPLES :]


def load_large(name: str) -> LargeRecogniser:
    try:
        import torch
        from transformers import AutoModelForCTC, AutoProcessor
    except ImportError:
        raise TonelarkError(
            "bad_model", "A large recogniser needs an extra: pip install 'tonelark[large]'."
        ) from None
    try:
        processor = AutoProcessor.from_pretrained(name)
        model = AutoModelForCTC.from_pretrained(name, use_safetensors=True).eval()
    except (OSError, ValueError) as error:
        raise TonelarkError(
            "bad_model",
            f"Cannot load the recogniser '{name}'. Give the hub name or folder of a CTC model "
            f"with safetensors weights, such as {HUB_MODEL}.",
        ) from error
    if getattr(model.config, "inputs_to_logits_ratio", None) != _STEP_SAMPLES:
        raise TonelarkError("bad_model", f"'{name}' does not give a score every 20 ms.")

    def spell(samples: Floats) -> Floats:
        with torch.inference_mode():
            inputs = processor(audio=samples, sampling_rate=RATE, return_tensors="pt")
            logits: Floats = model(**inputs).logits[0].numpy()
        return logits

    tokens = processor.tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
    return LargeRecogniser(Path(name).name, tokens, spell)

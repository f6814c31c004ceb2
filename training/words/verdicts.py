"""Fits the verdict on a word to the tuning speakers, whom the recogniser was not trained on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from tonelark.speech.recogniser import Recogniser
from tonelark.speech.slots import SOUND_MEASURES
from tonelark.speech.verifier import Features
from tonelark.state import Floats
from tonelark_models.verdict import VerdictModel
from training.words.examples import Example

ERROR_SHARE = 0.1
"""Of words, in the readings for which the probabilities are calibrated."""
_WEIGHTS = {"children": 2.5, "adult learners": 1.5, "native adults": 0.7}
_SOUND_UNITS, _WORD_UNITS, _LONGEST = 24, 32, 12
_STEPS, _BATCH = 2500, 512
_MOST_REJECTED, _WORDS_TO_JUDGE = 0.15, 10
"""A recogniser suits a reader if it rejects no more than this share of their well-read words."""


def untrained(symbols: int) -> VerdictModel:
    """Enough to load a recogniser, which fitting its verdicts needs."""
    arrays = _Network().arrays(np.zeros(len(Features._fields)), np.ones(len(Features._fields)))
    return VerdictModel.from_arrays(
        arrays
        | {
            "confusions": np.zeros((symbols, symbols)),
            "threshold": np.array(0.5),
            "nearness": np.zeros(len(Features._fields) + 1),
            "suitability": np.zeros(2),
        }
    )


def fit_confusions(examples: Sequence[Example], by: Recogniser) -> VerdictModel:
    """What is heard at a symbol's place when it was meant, against when another word was."""
    symbols = len(by.symbols)
    heard = {kind: np.zeros((symbols, symbols)) for kind in ("good", "word")}
    for example in examples:
        if example.kind in heard:
            odds = example.found.evidence[:, :symbols]
            np.add.at(
                heard[example.kind], list(example.found.way), odds / odds.sum(axis=1, keepdims=True)
            )
    shares = {}
    for kind, counts in heard.items():
        # A rare symbol is taken to behave like the others.
        right = np.trace(counts) / counts.sum()
        wrong = counts.sum(axis=0) - np.diag(counts)
        counts += 30 * (right * np.eye(symbols) + (1 - right) * wrong / wrong.sum())
        shares[kind] = counts / counts.sum(axis=1, keepdims=True) + 0.002
    return replace(
        by.verdicts, confusions=np.log(shares["good"] / shares["word"]).astype(np.float32)
    )


def fit_network(examples: Sequence[Example], by: Recogniser) -> VerdictModel:
    features = np.array([each.found.features for each in examples], np.float32)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    scaled = (features - mean) / deviation
    kinds = np.array([each.kind for each in examples])
    weights = np.array([_WEIGHTS.get(each.group, 1) for each in examples], np.float32)
    good = kinds == "good"
    sounds = np.array([_padded(each.found.sounds) for each in examples])
    columns = [torch.tensor(each) for each in (sounds, scaled, good.astype(np.float32), weights)]
    torch.manual_seed(0)
    network = _Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, _STEPS, pct_start=0.1)
    for batch in torch.randint(len(good), (_STEPS, _BATCH)):
        *inputs, wanted, weight = (column[batch] for column in columns)
        nn.functional.binary_cross_entropy_with_logits(network(*inputs), wanted, weight).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()

    arrays = network.arrays(mean, deviation)
    odds_seen = weights[good].sum() / weights[~good].sum()
    arrays["output_bias"] += np.log((1 - ERROR_SHARE) / ERROR_SHARE / odds_seen)
    swapped = ~good & (kinds != "bad")
    nearness = _linear_rule(features[swapped], kinds[swapped] != "word")
    return replace(
        by.verdicts,
        nearness=nearness,
        **{name: each.astype(np.float32) for name, each in arrays.items()},
    )


def fit_suitability(examples: Sequence[Example], by: Recogniser) -> VerdictModel:
    """Each reading goes by its well-read words. One that has none counts as suitable."""
    readings, strains, suits = defaultdict(list), [], []
    for each in examples:
        readings[each.reading].append(each)
    for own in readings.values():
        rejected = [not each.attempt.accepted for each in own if each.kind == "good"]
        later = own[_WORDS_TO_JUDGE::3]
        if len(rejected) >= _WORDS_TO_JUDGE or not rejected:
            strains += [each.attempt.profile.strain() for each in later]
            suits += [sum(rejected) <= _MOST_REJECTED * len(rejected)] * len(later)
    return replace(
        by.verdicts, suitability=_linear_rule(np.array(strains)[:, None], np.array(suits))
    )


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.sound = nn.Linear(SOUND_MEASURES, _SOUND_UNITS)
        self.hidden = nn.Linear(2 * _SOUND_UNITS + len(Features._fields), _WORD_UNITS)
        self.output = nn.Linear(_WORD_UNITS, 1)

    def forward(self, sounds: Tensor, features: Tensor) -> Tensor:
        there = sounds.any(-1, keepdim=True)
        units = self.sound(sounds).relu() * there
        pooled = (units.amax(1), units.sum(1) / there.sum(1), features)
        return self.output(self.hidden(torch.cat(pooled, -1)).relu())[:, 0]

    @torch.no_grad()
    def arrays(self, mean: Floats, deviation: Floats) -> dict[str, Floats]:
        """With the scaling of the features folded in."""
        hidden = self.hidden.weight.T.numpy().copy()
        hidden[-len(mean) :] /= deviation[:, None]
        return {
            "sound": self.sound.weight.T.numpy(),
            "sound_bias": self.sound.bias.numpy(),
            "hidden": hidden,
            "hidden_bias": self.hidden.bias.numpy() - mean @ hidden[-len(mean) :],
            "output": self.output.weight[0].numpy(),
            "output_bias": self.output.bias[0].numpy(),
        }


def _padded(rows: np.ndarray) -> np.ndarray:
    padded = np.zeros((_LONGEST, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows[:_LONGEST]
    return padded


def _linear_rule(inputs: np.ndarray, answers: np.ndarray) -> Floats:
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    rule = LogisticRegression(max_iter=500).fit((inputs - mean) / deviation, answers)
    slopes = rule.coef_[0] / deviation
    return np.append(slopes, rule.intercept_[0] - slopes @ mean).astype(np.float32)

"""Fits the verdict on a word to the tuning speakers, whom the recogniser was not trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from tonelark.languages.english.g2p import Pronouncer
from tonelark.learn.corpora import Utterance
from tonelark.materials.passage import read_passage
from tonelark.speech.aligner import Aligner
from tonelark.speech.attempts import NO_ATTEMPT, Attempt, examine, judge
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.verifier import Features, Match
from tonelark.state import Floats
from tonelark_models.verdict import VerdictModel
from training.words.swaps import BADLY_READ, WELL_READ, Vocabulary, expert_scores

ERROR_SHARE = 0.1
"""Of words, in the readings for which the probabilities are calibrated."""
THRESHOLD = 0.75
"""On the tuning speakers, this catches about 94% of swapped words."""
_NEAR_WORD_WEIGHT = 0.35
_CHILD_WEIGHT = 3


@dataclass(frozen=True)
class Heard:
    source: Utterance
    scores: Floats


@dataclass(frozen=True)
class Example:
    heard: Heard
    kind: str
    """`good`, or why it is wrong: `other`, `near` or `bad`."""
    found: Match


def untrained(symbols: int) -> dict[str, Floats]:
    """Enough to load a recogniser, which fitting its verdicts needs."""
    features = len(Features._fields)
    shapes = ((symbols, symbols), (1, features), 1, 1, (), (), features + 1)
    return asdict(VerdictModel(*(np.zeros(shape, np.float32) for shape in shapes)))


def fit_verdicts(
    recogniser: Recogniser, heard: Sequence[Heard], vocabulary: Vocabulary, prompts: int, units: int
) -> dict[str, Floats]:
    """Each sentence is aligned to this many changed prompts."""
    rng = np.random.default_rng(0)
    first_look = list(collect(recogniser, heard, vocabulary, rng))
    confusions = _confusions(first_look, len(recogniser.symbols))
    recogniser.verdicts = replace(recogniser.verdicts, confusions=confusions)
    examples = [e for _ in range(prompts) for e in collect(recogniser, heard, vocabulary, rng)]
    return asdict(fit_network(examples, confusions, units))


def fit_network(examples: Sequence[Example], confusions: Floats, units: int) -> VerdictModel:
    features = np.array([example.found.features for example in examples])
    kinds = np.array([example.kind for example in examples])
    child = np.array([example.heard.source.is_child for example in examples])
    good = kinds == "good"
    weights = np.where(kinds == "near", _NEAR_WORD_WEIGHT, 1) * np.where(child, _CHILD_WEIGHT, 1)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-6
    network = MLPClassifier(
        (units,), alpha=0.03, batch_size=256, learning_rate_init=3e-3, tol=5e-4, random_state=0
    )
    scaled = (features - mean) / deviation
    network.fit(scaled, good, sample_weight=weights / weights.mean())
    hidden = network.coefs_[0].T / deviation
    odds_seen = weights[good].sum() / weights[~good].sum()
    wrong = (kinds == "near") | (kinds == "other")
    rule = LogisticRegression(max_iter=500).fit(scaled[wrong], kinds[wrong] == "near")
    nearness = rule.coef_[0] / deviation
    return VerdictModel(
        confusions,
        hidden,
        network.intercepts_[0] - hidden @ mean,
        network.coefs_[1][:, 0],
        network.intercepts_[1][0] + np.log((1 - ERROR_SHARE) / ERROR_SHARE / odds_seen),
        np.float32(THRESHOLD),
        np.append(nearness, rule.intercept_[0] - nearness @ mean),
    )


def collect(
    recogniser: Recogniser, heard: Sequence[Heard], vocabulary: Vocabulary, rng: Generator
) -> Iterator[Example]:
    lexicon, last = recogniser.lexicon(Pronouncer({}), {}), NO_ATTEMPT
    for place, each in enumerate(heard):
        last = Attempt(NO_ATTEMPT.visit, profile=last.profile)
        if (
            not place
            or each.source.speaker != heard[place - 1].source.speaker
            or rng.random() < 0.3
        ):
            # A new reading: most are good, a few are poor, and a few are of another text.
            last, wrong_share = NO_ATTEMPT, rng.choice([0.1, 0.4, 1], p=[0.87, 0.06, 0.07])
        words, kinds = _prompt(each.source, wrong_share, vocabulary, rng)
        script = PhoneText(read_passage([" ".join(words)], "en"), recogniser.symbols, lexicon)
        if len(script) != len(words):
            continue
        visits = Aligner(script, recogniser).align_whole(each.scores)
        visited = [visit.word for visit in visits]
        for visit in visits:
            found = examine(visit, last, each.scores, 0, script, recogniser)
            last = judge(visit, found, last, 0, script, recogniser)
            kind = kinds[visit.word]
            if kind and (kind != "good" or visited.count(visit.word) == 1):
                yield Example(each, kind, found)


def _prompt(
    source: Utterance, wrong_share: float, vocabulary: Vocabulary, rng: Generator
) -> tuple[list[str], list[str | None]]:
    """The sentence with some words changed or dropped, and each word's kind where it is clear."""
    words: list[str] = []
    kinds: list[str | None] = []
    for word, score in zip(source.text.lower().split(), expert_scores(source), strict=True):
        draw = rng.random()
        kind = "good" if score >= WELL_READ else "bad" if score <= BADLY_READ else None
        if draw < wrong_share:
            word, kind = vocabulary.other_word(word, rng), "other"
        elif draw < 0.2 and (near := vocabulary.near_word(word, rng)):
            word, kind = near, "near"
        elif draw > 0.98 and words:
            continue
        words.append(word)
        kinds.append(kind)
    return words, kinds


def _confusions(examples: Sequence[Example], symbols: int) -> Floats:
    """What is heard at a symbol's place when it was meant, against when another word was."""
    heard = {kind: np.zeros((symbols, symbols)) for kind in ("good", "other")}
    for example in examples:
        if example.kind in heard:
            odds = np.exp(example.heard.scores[example.found.peaks])
            np.add.at(heard[example.kind], list(example.found.way), odds)
    shares = {}
    for kind, counts in heard.items():
        # A rare symbol is taken to behave like the others.
        right = np.trace(counts) / counts.sum()
        wrong = counts.sum(axis=0) - np.diag(counts)
        counts += 30 * (right * np.eye(symbols) + (1 - right) * wrong / wrong.sum())
        shares[kind] = counts / counts.sum(axis=1, keepdims=True) + 0.002
    return np.log(shares["good"] / shares["other"]).astype(np.float32)

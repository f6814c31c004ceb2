"""The default labeller: small networks that adapt to the speaker, and to a lab's own labels."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tonelark.frames import Frames
from tonelark.state import Doubles, Floats, no_floats
from tonelark.tokens.neural_features import neural_features
from tonelark.tokens.scores import Scores, SpeakerMemory
from tonelark.tokens.speaker import Speaker, chances
from tonelark_models.hierarchy import TARGETS
from tonelark_models.network import Network
from tonelark_models.relabelling import Relabelling
from tonelark_models.storage import SHIPPED, StoredModel, load_model, save_model

KIND = "tokens-neural"
SHIPPED_NAME = "tokens"
NETWORK_FILE = "network.onnx"


class Evidence(NamedTuple):
    """What the networks make of one target, in the labels that they were trained on."""

    probabilities: list[float]
    embedding: Floats


class NeuralLabeller:
    needs_classic_pitch = False

    def __init__(self, stored: StoredModel) -> None:
        self.name = stored.name
        self.review_below: float = stored.config["review_below"]
        self._labels: dict[str, list[str]] = stored.config["labels"]
        self.vowels = self._labels["vowel"]
        self._temperatures: dict[str, float] = stored.config["temperatures"]
        self._gender_bias = np.array(stored.config["gender_bias"])
        self._gender_prior: list[float] = stored.config["gender_prior"]
        self._network = Network(stored.folder / NETWORK_FILE)
        self._relabellings = {
            target: Relabelling(
                *(stored.arrays[f"{target}_{part}"] for part in Relabelling._fields)
            )
            for target in TARGETS
            if f"{target}_bias" in stored.arrays
        }

    def score(self, token: Frames, memory: SpeakerMemory, vowels: list[str]) -> Scores:
        evidence, (one, _, noise) = self.weigh(token, memory)
        options = {}
        for target, (shares, embedding) in evidence.items():
            if relabelling := self._relabellings.get(target):
                shares = relabelling.predict_proba(np.array(shares), embedding).tolist()
            options[target] = dict(zip(self._labels[target], shares, strict=True))
        total = sum(options["vowel"][vowel] for vowel in vowels)
        allowed = {vowel: options["vowel"][vowel] / total for vowel in vowels}
        return Scores(options["tone"], allowed, options["gender"], one, 1 - noise)

    def weigh(
        self, token: Frames, memory: SpeakerMemory
    ) -> tuple[dict[str, Evidence], list[float]]:
        """Each target's evidence, and the chances of one syllable, several, or no speech."""
        speaker = Speaker.recall(self._gender_prior, memory.values)
        alone, placed, vowel, gender, kind, centre, tone_embedding, vowel_embedding = self._network(
            **neural_features(token)._asdict(),
            speaker=np.array([speaker.centre, speaker.pitch_tokens], np.float32),
        )
        heat = self._temperatures
        kinds = chances(kind.tolist())
        own_gender = chances((gender / heat["gender"] + self._gender_bias).tolist())
        speaker = speaker.hear(float(centre[0]), own_gender)
        same = 1 - speaker.doubt if speaker.tokens > 1 else 0
        if kinds[-1] < 0.5:
            memory.values = speaker.memory()
        tones = (chances((logits / heat["tone"]).tolist()) for logits in (placed, alone))
        tone = [same * a + (1 - same) * b for a, b in zip(*tones, strict=True)]
        evidence = {
            "tone": Evidence(tone, tone_embedding),
            "vowel": Evidence(chances((vowel / heat["vowel"]).tolist()), vowel_embedding),
            "gender": Evidence(speaker.gender, no_floats()),
        }
        return evidence, kinds


def adapt(
    tokens: list[Frames], labels: dict[str, list[str]], speakers: list[str], out: Path
) -> None:
    """Write a model that gives a lab's own labels. The shipped networks stay as they are."""
    shipped = load_model(SHIPPED / SHIPPED_NAME)
    labeller = NeuralLabeller(shipped)
    memories: defaultdict[str, SpeakerMemory] = defaultdict(SpeakerMemory)
    weighed = [
        labeller.weigh(token, memories[who])[0] for token, who in zip(tokens, speakers, strict=True)
    ]
    own = {target: sorted(set(labels[target])) for target in TARGETS}
    arrays: dict[str, Doubles] = {}
    for target in TARGETS:
        shares, embeddings = map(np.array, zip(*(each[target] for each in weighed), strict=True))
        relabelling = Relabelling.fit(
            shares,
            embeddings,
            np.array(labels[target])[:, None] == own[target],
            np.array(shipped.config["labels"][target])[:, None] == own[target],
        )
        arrays |= {f"{target}_{part}": value for part, value in relabelling._asdict().items()}
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(shipped.folder / NETWORK_FILE, out / NETWORK_FILE)
    save_model(out, KIND, {**shipped.config, "labels": own}, arrays)

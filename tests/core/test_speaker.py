import numpy as np
import pytest

from tonelark.state import no_floats
from tonelark.tokens.speaker import Speaker
from tonelark_models.relabelling import Relabelling

WOMAN, MAN = [0.05, 0.93, 0.02], [0.01, 0.02, 0.97]


def after(observations):
    speaker = Speaker.recall([0, 0, 0], no_floats())
    for centre, gender in observations:
        speaker = Speaker.recall(speaker.prior, speaker.memory()).hear(centre, gender)
    return speaker


def test_the_pitch_centre_is_the_mean_of_one_speakers_tokens():
    assert after([(0.1, WOMAN), (0.3, WOMAN), (0.2, WOMAN)]).centre == pytest.approx(0.2)


def test_one_odd_token_does_not_flip_the_gender():
    speaker = after([(0.2, WOMAN)] * 8 + [(0.3, [0.9, 0.1, 0.0])])
    assert np.argmax(speaker.gender) == 1


def test_a_borderline_voice_never_becomes_certain():
    assert 0.5 < max(after([(0.3, [0.45, 0.55, 0.0])] * 200).gender) < 0.8


def test_a_very_different_voice_takes_over_at_once():
    speaker = after([(0.2, WOMAN)] * 20 + [(-0.8, MAN)])
    assert (np.argmax(speaker.gender), speaker.centre) == (2, -0.8)


def test_a_higher_voice_of_the_same_gender_takes_over_within_a_few_tokens():
    assert after([(-1.1, MAN)] * 20 + [(-0.4, MAN)] * 3).centre == pytest.approx(-0.4)


def test_relabelling_renames_known_classes_and_learns_a_new_distinction():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    # The network has two classes, and cannot tell the last two labels apart.
    chances = np.where(labels[:, None] == 0, [0.95, 0.05], [0.05, 0.95])
    embeddings = rng.normal(size=(600, 8)) + 5 * (labels[:, None] == 2) * np.eye(8)[0]
    answers = labels[:, None] == np.arange(3)
    fitted = Relabelling.fit(chances[:300], embeddings[:300], answers[:300], np.zeros((2, 3), bool))
    predicted = fitted.predict_proba(chances[300:], embeddings[300:]).argmax(axis=1)
    assert (predicted == labels[300:]).mean() > 0.95

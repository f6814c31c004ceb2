import numpy as np
import pytest
import soundfile

from tonelark.errors import TonelarkError
from tonelark.learn.tokens.index import Take, load_clips, read_index
from tonelark.learn.tokens.sessions import join, match, true_bounds


def sound(*stretches):
    """From (seconds, dB under the loudest) pairs; None is digital silence."""
    rng = np.random.default_rng(0)
    parts = [
        rng.normal(0, 0 if db is None else 0.1 * 10 ** (-db / 20), round(seconds * 16_000))
        for seconds, db in stretches
    ]
    return np.concatenate(parts).astype(np.float32)


@pytest.mark.parametrize(
    ("stretches", "bounds"),
    [
        pytest.param([(0.4, 0)], (0, 0.4), id="trimmed"),
        pytest.param([(0.5, None), (0.4, 0), (0.3, None)], (0.5, 0.9), id="margins"),
        pytest.param([(0.5, 33), (0.4, 0), (0.3, 33)], (0.5, 0.9), id="room noise"),
        pytest.param([(0.06, 23), (0.4, 0), (0.3, 23)], (0.06, 0.46), id="loud room"),
        pytest.param([(0.3, 0), (0.2, 24)], (0, 0.5), id="quiet ending"),
        pytest.param([(0.15, 25), (0.3, 0)], (0, 0.45), id="quiet onset"),
        pytest.param([(0.005, 5), (0.1, 60), (0.4, 0)], (0.105, 0.505), id="click"),
        pytest.param([(0.3, 0), (0.1, 60), (0.15, 10)], (0, 0.55), id="creaky dip"),
    ],
)
def test_true_boundaries_hold_the_syllable_and_nothing_else(stretches, bounds):
    assert true_bounds(sound(*stretches)) == pytest.approx(bounds, abs=0.011)


def test_a_session_is_loud_inside_its_boundaries_and_quiet_between(lab_rows, write_index):
    session = join(read_index(write_index(lab_rows[:4])), np.random.default_rng(0))
    stretches = np.split(session.samples, (session.bounds.ravel() * 16_000).astype(int))
    levels = np.array([stretch.std() for stretch in stretches])
    assert len(levels) == 9
    assert 0 < levels[::2].max() < levels[1::2].min() / 30


def test_a_cut_answers_for_one_token_and_a_fragment_for_none():
    truth = np.array([[1, 1.5], [1.6, 2.1], [3, 3.6], [5, 5.5]])
    found = np.array([[1, 2.1], [3, 3.1], [5.02, 5.6]])
    assert match(truth, found).tolist() == [0, -1, -1, 2]
    assert match(truth, found[:0]).tolist() == [-1] * 4


def test_spellings_of_one_speaker_gender_and_tone_are_one_label(lab_rows, write_index):
    rows = [
        lab_rows[0] | {"speaker": "Ana", "gender": "Female", "tone": "3", "vowel": "e"},
        lab_rows[1] | {"speaker": "ＡNA", "gender": "FEMALE.", "tone": "3.0", "vowel": "E"},
    ]
    takes = read_index(write_index(rows))
    assert {(take.speaker, take.gender, take.tone) for take in takes} == {("Ana", "female", "3")}
    assert [take.vowel for take in takes] == ["e", "E"]


@pytest.mark.parametrize(("start", "end"), [("1", ""), ("2", "1"), ("-1", "1"), ("soon", "1")])
def test_a_bad_interval_is_refused_with_its_line(lab_rows, write_index, start, end):
    with pytest.raises(TonelarkError, match="line 2"):
        read_index(write_index([lab_rows[0] | {"start": start, "end": end}]))


def test_intervals_are_cut_from_a_long_recording_at_any_rate(tmp_path):
    soundfile.write(tmp_path / "long.wav", sound((3, 40), (3, 0)), 48_000)
    spans = [(1.25, 1.75), (0.25, 0.5)]
    loud, faint = load_clips([Take(tmp_path / "long.wav", *"sfa1", *span) for span in spans])
    assert (len(loud), len(faint)) == (8000, 4000)
    assert loud.std() > 50 * faint.std()


def test_an_interval_past_the_end_names_the_recording(lab_rows):
    with pytest.raises(TonelarkError, match=r"Ana e1\.wav at 500 s"):
        load_clips([Take(lab_rows[0]["path"], *"sfa1", 500, 900)])

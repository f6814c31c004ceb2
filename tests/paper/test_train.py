import numpy as np
import pytest

from support import stored
from tonelark.learn.tokens.index import read_index
from tonelark.learn.tokens.score import tokens_in
from tonelark.learn.tokens.train import train_tokens
from tonelark.synthesis import token_session

METHODS = ["paper", "neural"]


@pytest.mark.parametrize("method", METHODS)
def test_a_trained_model_answers_in_the_labs_own_labels(
    tonelark, lab_rows, write_index, tmp_path, method
):
    index, out = write_index(lab_rows), tmp_path / "model"
    outcome = tonelark("train", "tokens", index, "--out", out, "--method", method)
    assert outcome.status == 0, outcome.err
    assert "2 of 4 speakers" in outcome.out
    tokens = tokens_in(token_session(["yi2", "wu4"], "male", seed=9).samples, model=out)
    labels = [(token.vowel, token.tone, token.gender) for token in tokens]
    assert labels == [("ɪ", "rising", "M"), ("ʊ", "falling", "M")]


@pytest.mark.parametrize("method", METHODS)
def test_one_speaker_of_one_gender_is_enough(lab_rows, write_index, tmp_path, method):
    comparison = train_tokens(read_index(write_index(lab_rows[:12])), tmp_path / "model", method)
    assert comparison.trained["gender"] is None
    assert "only speaker" in comparison.held_out
    (token,) = tokens_in(token_session(["e1"]).samples, model=tmp_path / "model")
    assert token.gender == "F"


def test_scores_come_from_speakers_that_the_trial_model_never_heard(
    lab_rows, write_index, tmp_path
):
    swapped = {"high": "falling", "falling": "high", "rising": "low", "low": "rising"}
    contrary = [row | {"tone": swapped[row["tone"]]} for row in lab_rows[24:36]]
    takes = read_index(write_index(lab_rows[:12] + contrary))
    comparison = train_tokens(takes, tmp_path / "model", "paper", current="paper")
    assert comparison.trained["tone"] < 0.2
    assert comparison.trained["vowel"] > 0.8
    assert comparison.current["vowel"] == 0


def test_corrections_in_a_store_train_a_model(tonelark, sqlite_store, sqlite_api, tmp_path):
    audio = np.zeros((12 * 16_000, 1), np.float32)
    for index in range(12):
        clip = token_session(["ma1" if index % 2 else "ma4"], gap=0.25, seed=index).samples
        audio[index * 16_000 :][:14_000, 0] = clip[:14_000]
    events = [stored.opening(), *map(stored.token, range(12))]
    stream = stored.put(sqlite_store, events, audio)
    for index in range(12):
        tone = {"tone": "level" if index % 2 else "fall"}
        sqlite_api.put(f"/v1/streams/{stream}/tokens/{index}/correction", json=tone)
    arguments = ["--data", tmp_path / "data", "--out", tmp_path / "model", "--method", "paper"]
    assert "fall (6), level (6)" in tonelark("train", "tokens", *arguments).out
    (token,) = tokens_in(token_session(["ma4"]).samples, model=tmp_path / "model")
    assert token.tone == "fall"


def test_a_model_is_not_overwritten_unasked(tonelark, lab_rows, write_index, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    outcome = tonelark("train", "tokens", write_index(lab_rows), "--out", tmp_path)
    assert "--overwrite" in outcome.err
    assert (tmp_path / "model.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("count", "change", "cause"),
    [
        (3, {}, "at least 10"),
        (12, {"path": "gone.wav"}, "gone.wav"),
        (12, {"path": "index.csv"}, "index.csv"),
        (12, {"tone": ""}, "tone is empty"),
    ],
)
def test_a_bad_index_is_refused_with_its_cause(
    tonelark, lab_rows, write_index, tmp_path, count, change, cause
):
    index = write_index([lab_rows[0] | change, *lab_rows[1:count]])
    outcome = tonelark("train", "tokens", index, "--out", tmp_path / "model", "--method", "paper")
    assert outcome.status == 1
    assert cause in outcome.err
    assert not (tmp_path / "model" / "model.json").exists()

import json

import numpy as np
import pytest
import soundfile
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from tonelark.errors import TonelarkError
from tonelark.learn.reading.index import read_recordings
from tonelark.synthesis import reading
from tonelark_models.forest import Forest
from tonelark_models.skill_estimators import (
    CATEGORIES,
    FEATURES,
    SCHEMES,
    CategoryDiscovery,
    SkillForests,
)
from training.reading.constructions import CONSTRUCTIONS, Take, construct

LABELS = {"plain": "C C C S1 C D", "words_silenced": "C M M C M M", "muffled": "I I C I I I"}


@pytest.fixture(scope="module")
def takes(story):
    speeches = [reading([sentence]) for sentence in story]
    return [
        Take(each.samples, sentence.split(), [(word.start, word.end) for word in each.words])
        for each, sentence in zip(speeches, story, strict=True)
    ]


@pytest.fixture(scope="module")
def index(takes, tmp_path_factory):
    """Three speakers with a reading of each category, known only by its word labels."""
    folder, rng = tmp_path_factory.mktemp("readings"), np.random.default_rng(0)
    rows = ["path,speaker,labels,language"]
    for speaker in "abc":
        for name, labels in LABELS.items():
            session = construct(takes, CONSTRUCTIONS[name], rng, sentences=4)
            soundfile.write(folder / f"{speaker}-{name}.wav", session.samples, 16_000)
            cues = [
                f"{n}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n"
                for n, (text, (start, end)) in enumerate(
                    zip(session.sentences, session.cues, strict=True), 1
                )
            ]
            (folder / f"{speaker}-{name}.srt").write_text("\n".join(cues))
            rows.append(f"{speaker}-{name}.wav,{speaker},{labels},en")
    (folder / "index.csv").write_text("\n".join(rows))
    return folder / "index.csv"


def test_a_forest_in_arrays_answers_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 5)).astype(np.float32)
    fitted = RandomForestClassifier(10, random_state=0).fit(rows[:150], rng.integers(3, size=150))
    forest = Forest.from_arrays(Forest.of(fitted.estimators_).arrays("f"), "f")
    assert np.array([forest(row) for row in rows]) == pytest.approx(fitted.predict_proba(rows))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_runs_in_scikit_learns_cross_validation(scheme):
    labels = np.repeat(CATEGORIES, 20)
    rows = np.random.default_rng(0).normal(size=(60, len(FEATURES)))
    rows[labels == "missed", FEATURES.index("syllable_ratio_mean")] -= 9
    rows[labels == "incorrect", FEATURES.index("micro_mean")] -= 9
    estimator = SkillForests(scheme, trees=15)
    assert cross_val_score(estimator, rows, labels, cv=3).mean() > 0.85
    assert clone(estimator).fit(rows, labels).predict_proba(rows).sum(axis=1) == pytest.approx(1)


def test_clustering_word_shares_finds_the_three_categories():
    rng = np.random.default_rng(0)
    centres = np.array([[85, 7, 5, 3], [35, 5, 55, 5], [25, 5, 10, 60]])
    shares = np.vstack([rng.dirichlet(c, n) for c, n in zip(centres, (68, 33, 6), strict=True)])
    found = CategoryDiscovery().fit(shares)
    assert max(found.silhouettes_, key=found.silhouettes_.get) == 3
    assert found.predict(centres / 100).tolist() == CATEGORIES


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_a_construction_spoils_the_words_that_its_category_says(takes, name):
    session = construct(takes, CONSTRUCTIONS[name], np.random.default_rng(2), sentences=6)
    assert len(session.miscues) == len(" ".join(session.sentences).split())
    assert session.cues[-1][1] == pytest.approx(len(session.samples) / 16_000)
    spoiled = {"missed": "M", "incorrect": "I"}
    marked = [k for k, v in spoiled.items() if session.miscues.count(v) > len(session.miscues) / 4]
    assert (marked or ["correct"]) == [CONSTRUCTIONS[name].category]


def test_a_trained_model_is_used_by_the_analyzer(tonelark, index, tmp_path, hear, say, story):
    result = tonelark("train", "reading", index, "--out", tmp_path / "own", "--scheme", "Q")
    assert result.status == 0, result.err
    events = hear(say().samples, text=story, model=tmp_path / "own")
    assert events[0].models["reading"].startswith("own@")
    assert events.final.probabilities is not None


def test_evaluate_shows_every_scheme_and_draws_the_plots(tonelark, index, tmp_path):
    result = tonelark("evaluate", "reading", index, "--out", tmp_path)
    assert "3 correct, 3 missed, 3 incorrect" in result.out
    tables = json.loads((tmp_path / "scores.json").read_text())
    rows = tables["Categories, cross-validated by speaker"]
    assert [row["model"] for row in rows] == ["one-stage", "P", "Q", "acoustic", "small"]
    assert rows[0]["accuracy"] > 0.6
    assert {path.stem for path in tmp_path.glob("*.png")} >= {
        "clusters",
        "confusions",
        "importances",
    }


def test_too_little_to_learn_from_is_said_plainly(tonelark, index, tmp_path):
    small = index.with_name("small.csv")
    small.write_text("path,speaker,category\na-plain.wav,a,Correct")
    assert "too little to learn from" in tonelark("train", "reading", small, "--out", tmp_path).err


@pytest.mark.parametrize(
    ("column", "value"), [("category", "good"), ("labels", "C X"), ("fluency", "11")]
)
def test_a_bad_label_is_refused_with_its_line(index, column, value):
    bad = index.with_name(f"{column}.csv")
    bad.write_text(f"path,speaker,{column}\na-plain.wav,a,{value}")
    with pytest.raises(TonelarkError, match=f"line 2: {column}"):
        read_recordings(bad)


def test_the_mps_layout_gives_word_shares(tmp_path):
    rows = [("a", "a", "c"), ("<eps>", "b", "i"), ("big", "big", "c"), ("red", "<eps>", "d")]
    keys = ("promptTextWord", "manualTranscriptWord", "miscueLabel")
    entry = {
        "audioID": "x",
        "audioPath": "audios/x.wav",
        "metaData": {"speakerID": "s1", "grade": "3"},
        "promptText": "a big red dog",
        "textAlignment": [dict(zip(keys, r, strict=True)) for r in [*rows, ("dog", "dig", "s")]],
    }
    (tmp_path / "data.json").write_text(json.dumps([entry]))
    [recording], _ = read_recordings(tmp_path)
    assert (recording.path, recording.speaker) == (tmp_path / "audios/x.wav", "s1")
    assert recording.shares == (0.5, 0.25, 0.25, 0)

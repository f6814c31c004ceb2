import json

import numpy as np
import pytest

from support import stored
from tonelark.learn.plots import plot_confusions
from tonelark.learn.scoring import calibration_error, macro_f1, markdown_table
from tonelark.learn.tokens.conditions import DISTORTIONS, QUIET, condition_named
from tonelark.learn.tokens.cross_validate import training_splits
from tonelark.learn.tokens.index import Take, read_index, select
from tonelark.learn.tokens.score import Heard, hear
from tonelark.learn.tokens.sessions import JoinedTakes
from tonelark.synthesis import token_session


def speakers(count):
    return [Take(None, f"s{n}", "female" if n % 3 else "male", "a", "1") for n in range(count)]


def test_scores_count_a_missed_token_a_stray_cut_and_a_late_boundary():
    takes = [
        Take(None, name, "female", "a", tone) for name, tone in zip("xxyy", "1122", strict=True)
    ]
    bounds = np.array([[0.25, 0.75], [1.25, 1.70], [2.25, 2.75], [3.25, 3.75]])
    tokens = [stored.token(0), stored.token(1), stored.token(2, review=True), stored.token(9)]
    heard = Heard()
    heard.add(JoinedTakes(np.zeros(0), takes, bounds), tokens)
    accuracy, reliability = heard.accuracy(), heard.reliability()
    assert accuracy["cutting F1"] == 0.75
    assert accuracy["within 40 ms"] == pytest.approx(5 / 6)
    assert (accuracy["tone"], accuracy["vowel"]) == pytest.approx((0.4, 6 / 7))
    assert (reliability["worst tone"], reliability["worst vowel"]) == (0, 0.5)
    assert reliability["marked review"] == pytest.approx(1 / 3)
    assert reliability["errors caught"] == 1


def test_macro_f1_weighs_a_rare_label_as_much_as_a_common_one():
    assert macro_f1(list("aaab"), list("aaaa")) == pytest.approx(3 / 7)


def test_over_and_underconfidence_do_not_cancel():
    assert calibration_error([0.9, 0.9, 0.1, 0.1], [1, 0, 1, 0]) == pytest.approx(0.4)


def test_a_table_aligns_text_left_and_numbers_right():
    lines = markdown_table([{"name": "a", "score": None}, {"name": "b", "score": 0.5}]).split("\n")
    assert lines[2:] == ["| a    |     - |", "| b    | 0.500 |"]


def test_any_label_can_be_plotted(tmp_path):
    labels = ["$\\oops$", "阴平"]
    plot_confusions(tmp_path / "plot.png", {"two": (labels, labels), "one": (["a"], ["a"])})
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_training_speakers_differ_between_splits_and_are_of_both_genders():
    splits = training_splits(speakers(9), size=2, repeats=5)
    assert len({frozenset(split) for split in splits}) == 5
    assert all(len(split) == 2 and len(split & {"s0", "s3", "s6"}) == 1 for split in splits)


def test_with_all_speakers_but_one_each_is_left_out_once():
    left_out = [{"s0", "s1", "s2"} - split for split in training_splits(speakers(3), 2, 1)]
    assert left_out == [{"s0"}, {"s1"}, {"s2"}]


@pytest.mark.parametrize("name", DISTORTIONS)
def test_every_distortion_changes_the_audio_and_keeps_its_length(name):
    samples, rng = token_session(["a1"]).samples, np.random.default_rng(0)
    condition = condition_named(name)
    spoiled = condition.apply(samples, rng)
    assert len(spoiled) / condition.rate == pytest.approx(len(samples) / 16_000, abs=1e-3)
    assert not np.array_equal(spoiled, QUIET.apply(samples, rng))


def test_cross_validation_sets_the_hierarchy_beside_five_baselines(
    tonelark, lab_rows, write_index, tmp_path
):
    arguments = ["--speakers", "1,2", "--repeats", "1", "--out", tmp_path / "out"]
    outcome = tonelark("evaluate", "tokens", write_index(lab_rows), *arguments)
    one, two = json.loads((tmp_path / "out" / "scores.json").read_text()).values()
    assert len(two) == 6
    assert all(row["classifier"] in outcome.out for row in two)
    assert one[0]["gender"] < 0.5 < 0.8 < two[0]["all three"]
    assert len(list((tmp_path / "out").glob("*.png"))) == 2 * 6 + 1


def test_models_are_scored_side_by_side_in_each_condition(tonelark, corpora, tmp_path):
    index = corpora / "new-voices" / "index.csv"
    arguments = ["--model", "default", "--model", "paper", "--conditions", "quiet,telephone"]
    tonelark("evaluate", "tokens", index, *arguments, "--per-speaker", 3, "--out", tmp_path)
    accuracy, _ = json.loads((tmp_path / "scores.json").read_text()).values()
    assert [row["model"] for row in accuracy] == ["default", "paper"] * 2
    assert [row["condition"] for row in accuracy] == ["quiet"] * 2 + ["telephone"] * 2
    assert min(row["cutting F1"] for row in accuracy) > 0.8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--speakers", "4"], "4 of 4 speakers"),
        (["--speakers", "two"], "whole numbers"),
        (["--vowels", "x"], "no vowel 'x'"),
        (["--model", "nowhere"], "nowhere"),
        (["--model", "paper", "--conditions", "fog"], "telephone"),
        (["--model", "paper", "--conditions", "babble"], "--corpora"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(tonelark, lab_rows, write_index, arguments, cause):
    outcome = tonelark("evaluate", "tokens", write_index(lab_rows), *arguments)
    assert outcome.status == 1
    assert cause in outcome.err


def test_the_published_method_holds_on_new_voices(corpora):
    vowels = ["e", "i", "u"]
    takes = select(read_index(corpora / "new-voices" / "index.csv"), vowels, None)
    scores = hear(takes, ["paper"], vowels=vowels)["paper"].accuracy()
    assert scores["cutting F1"] >= 0.98
    assert scores["tone"] >= 0.88
    assert scores["vowel"] >= 0.90
    assert scores["gender"] >= 0.92

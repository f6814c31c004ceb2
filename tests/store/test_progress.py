"""What to teach next, and who needs what."""

import random

import pytest

from support.stored import put, term_time, timed_reading
from tonelark.languages.english.respelling import respell
from tonelark.review.recording import Recording
from tonelark.review.teaching import advise

TEAMS = ["rain boat seat feet moon", "tail road meat seed food"]
OTHERS = ["cat dog pig sun bed hat cup map ten fox", "leg bus win hot jam cake bike home car fork"]


def advice(*wrong):
    texts = [f"{teams} {others}" for teams, others in zip(TEAMS, OTHERS, strict=True)]
    pairs = zip(texts, wrong, strict=False)
    return advise(
        [Recording("a", timed_reading(text=text, wrong=own.split())) for text, own in pairs]
    )


def test_a_pattern_that_is_missed_more_than_the_rest_is_named():
    [pattern] = advice("rain boat seat feet cat", "tail road meat").patterns
    assert (pattern.name, pattern.missed, pattern.tried) == ("vowel teams", 7, 10)


@pytest.mark.parametrize("wrong", [[TEAMS[0]], ["rain", "tail"], [TEAMS[0] + " " + OTHERS[0], ""]])
def test_no_pattern_is_named_on_little_evidence(wrong):
    assert advice(*wrong).patterns == []


def test_errors_that_fall_by_chance_seldom_name_a_pattern():
    chance, words = random.Random(0), " ".join(TEAMS + OTHERS).split()
    errors = [" ".join(chance.sample(words, 10)) for _ in range(100)]
    assert sum(bool(advice(each, each).patterns) for each in errors) <= 5


def test_words_to_practise_are_those_still_missed_with_the_commonest_first():
    wrong = [["hill", "red"], ["hill", "bag"], ["hill", "bag", "a"], ["bag", "hill"]]
    readings = [Recording("a", timed_reading(wrong=each)) for each in wrong]
    assert advise(readings).words == ["hill", "bag"]


def test_a_skipped_line_gives_no_words_to_practise():
    skipped = {("word", index): {"label": "missed", "error": True} for index in (3, 4, 5, 13)}
    assert advise([Recording("a", timed_reading(), skipped)]).words == ["hill"]


def test_children_are_grouped_by_their_latest_complete_passage(store, api):
    api.patch("/v1/studies/default", json=term_time())
    api.post("/v1/studies/default/roster", content="name,grade\nA,1\nB,4\nC,1\nD,\nE,1\nF,1")
    standing = [put(store, timed_reading(name)) for name in "ABD"]
    put(store, timed_reading("C", wrong=["a", "the"]))
    put(store, timed_reading("A", reached=2))
    put(store, timed_reading("B", task="words"))
    put(store, timed_reading("E", reached=2))
    found = api.get("/v1/studies/default/progress").json()["items"]
    needs = ["on_track", "rate", "accuracy", "unranked", "unassessed", "unassessed"]
    assert [child["need"] for child in found] == needs
    assert [child["headline"]["id"] for child in found[:2]] == standing[:2]


@pytest.mark.parametrize(
    ("heard", "spelt"),
    {
        "hɛd": "hed",
        "ɹæbɪt": "rab-it",
        "kɑɹ": "kar",
        "tʃɝtʃ": "cherch",
        "θɪŋk": "think",
        "naɪt": "night",
        "haʊs": "howss",
        "dʒʌmpɪŋ": "jum-ping",
        "əkɹɔs": "uh-krawss",
        "bɪ": "bih",
        "jɛloʊ": "yel-oh",
        "st": "st",
    }.items(),
)
def test_sounds_are_respelt_to_be_read_aloud(heard, spelt):
    assert respell(heard) == spelt

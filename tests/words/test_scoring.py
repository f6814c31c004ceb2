import pytest

from tonelark.events import Word
from tonelark.languages import language
from tonelark.reading.words.scoring import LABEL_OF, total

ENGLISH = language("en")


def word(index, miscue, error):
    unknown = {"text": "", "start": None, "end": None, "confidence": 1}
    return Word(index=index, label=LABEL_OF[miscue], miscue=miscue, error=error, **unknown)


def test_totals_follow_the_papers_groups_and_the_teachers_errors():
    marks = [("C", False)] * 4 + [("D", False), ("D", True)]
    marks += [(miscue, True) for miscue in ("S1", "Sm", "M", "I")]
    totals = total([word(index, *mark) for index, mark in enumerate(marks)], 30)
    assert totals.shares == (0.5, 0.3, 0.1, 0.1)
    assert (totals.errors, totals.accuracy, totals.wcpm) == (5, 0.5, 10)
    assert totals.labels["substituted"] == 2


def test_a_later_event_replaces_the_earlier():
    assert total([word(0, "M", True), word(0, "C", False)], 1).errors == 0


def test_nothing_read_has_no_rate():
    totals = total([], 60)
    assert (totals.wcpm, totals.accuracy, totals.shares) == (None, None, None)


@pytest.mark.parametrize(
    ("wcpm", "grade", "season", "expected"),
    [
        (112, 3, "spring", 50),
        (111, 2, "fall", 90),
        (71, 4, "winter", 10),
        (71, 4, None, None),
        (152, 4, "winter", 80),
        (0, 5, "autumn", 1),
        (400, 1, "spring", 99),
        (30, 1, "autumn", None),
        (150, 7, "spring", None),
        (100, None, "spring", None),
    ],
)
def test_percentiles_come_from_the_published_table(wcpm, grade, season, expected):
    assert ENGLISH.percentile(wcpm, grade, season) == expected


def test_every_norm_rises_with_its_percentile():
    for grade, seasons in ENGLISH.norms.rates.items():
        for season, rates in seasons.items():
            assert [ENGLISH.percentile(rate, grade, season) for rate in rates] == [
                10,
                25,
                50,
                75,
                90,
            ]


@pytest.mark.parametrize("code", ["es", "zh", "und"])
def test_english_norms_rank_no_other_language(code):
    assert language(code).percentile(112, 3, "spring") is None

import msgspec
import pytest

from tonelark.tokens.endpoint import shipped_fit
from training.thresholds.search import search
from training.thresholds.tokens import endpointer_score


class Numbers(msgspec.Struct, frozen=True):
    share: float
    frames: int
    pair: tuple[float, float]


def test_the_search_reaches_nested_numbers_and_leaves_those_that_do_not_matter():
    def score(fit):
        return fit.share - abs(fit.frames - 20) - abs(fit.pair[1] - 3)

    best, before, after = search(Numbers(0.9, 10, (5.0, 6.0)), score, rounds=20)
    assert 0.98 < best.share < 1
    assert (best.frames, *best.pair) == pytest.approx((20, 5, 3), rel=0.1)
    assert (before, after) == (pytest.approx(-12.1), score(best))


def test_a_spoilt_endpointer_is_fitted_back_towards_the_shipped_one(corpora):
    score = endpointer_score(corpora, per_speaker=3)
    spoilt = msgspec.structs.replace(shipped_fit(), above_room_db=25.0, on=0.995)
    _, before, after = search(spoilt, score, rounds=1)
    assert before < min(after, score(shipped_fit()))

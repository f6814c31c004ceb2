"""Release 0.1.0 saved this model as its `train reading` does, and judged these readings."""

import json
from pathlib import Path

import pytest
import soundfile

from support.events import annotate, of_type
from tonelark.learn.reading.traces import measures
from tonelark.reading.skill.estimate import judge, load_skill_model
from tonelark_models.skill_estimators import DYNAMICS

RELEASE = Path(__file__).with_name("0.1.0") / "reading"
HEARD = json.loads((RELEASE / "heard.json").read_bytes())
each_reading = pytest.mark.parametrize("then", HEARD, ids=lambda then: then["category"])


def hear_again(then):
    samples, _ = soundfile.read(RELEASE / then["audio"], dtype="float32")
    text = {"text": then["text"], "intervals": then["intervals"], "words": False}
    return of_type(annotate(samples, mode="reading", model=RELEASE / "model", **text), "skill")[-1]


@each_reading
def test_a_released_model_gives_the_same_chances_for_the_same_features(then):
    model, known = load_skill_model(str(RELEASE / "model")).category, measures(then["features"])
    _, chances = judge(model, known | model.votes(known))
    assert chances == pytest.approx(then["probabilities"], abs=1e-3)


@each_reading
def test_a_released_model_judges_a_recording_as_it_did(then):
    now = hear_again(then)
    assert now.category == then["category"]
    assert now.fluency == pytest.approx(then["fluency"], abs=0.75)


def test_the_features_keep_their_names_and_units():
    then, now = HEARD[0]["features"], hear_again(HEARD[0]).features
    assert then.keys() <= now.keys()
    steady = [name for name in DYNAMICS if not name.endswith("deviation")]
    assert [now[name] for name in steady] == pytest.approx([then[name] for name in steady], 0.2)
    assert now["heard_share"] == pytest.approx(then["heard_share"], abs=0.15)

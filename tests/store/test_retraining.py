import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np

from support.stored import noise, put, token_events
from tonelark import Analyzer
from tonelark.events import Token
from tonelark.service.retraining.supervisor import fail_overdue
from tonelark.store import models, schema
from tonelark.store.database import Store
from tonelark.store.models import MODELS, Model
from tonelark.synthesis import token_session

SYLLABLES = ["ma1", "yi4", "ma4", "yi1"] * 3
LAB_TONES = {"1": "level", "4": "falling"}


def record_and_correct(store, api, voice):
    speech, analyzer = token_session(SYLLABLES, voice=voice, gap=0.4), Analyzer(speaker=voice)
    samples = np.frombuffer(speech.pcm, np.int16)[:, None]
    events = analyzer.push(samples) + analyzer.finish()
    stream = put(store, events, samples)
    for token in (event for event in events if isinstance(event, Token)):
        said = min(speech.tokens, key=lambda each: abs(each.start - token.start)).label
        labels = {"tone": LAB_TONES[said[-1]], "vowel": said[1], "gender": voice}
        api.put(f"/v1/streams/{stream}/tokens/{token.index}/correction", json=labels)
    return samples


def retrain(api):
    model = api.post("/v1/studies/default/models").raise_for_status().json()
    for thread in threading.enumerate():
        if thread.name == "training":
            thread.join()
    return api.get(f"/v1/models/{model['id']}").json()


def test_a_study_sees_a_new_models_scores_and_then_switches(sqlite_store, sqlite_api):
    samples, _ = (record_and_correct(sqlite_store, sqlite_api, v) for v in ("female", "male"))
    model = retrain(sqlite_api)
    assert (model["state"], model["speakers"]) == ("ready", 2), model["message"]
    assert model["scores"]["after"]["tone"] > model["scores"]["before"]["tone"]
    assert models.folder_for(sqlite_store, "default", None) is None
    assert not list(sqlite_store.data.rglob("*.wav"))

    sqlite_api.patch("/v1/studies/default", json={"model": model["id"]}).raise_for_status()
    analyzer = Analyzer(model=models.folder_for(sqlite_store, "default", None))
    tones = {event.tone for event in analyzer.push(samples) if isinstance(event, Token)}
    assert tones == set(LAB_TONES.values())


def test_too_few_corrections_fail_with_the_reason(sqlite_store, sqlite_api):
    stream = put(sqlite_store, token_events(), noise())
    assert sqlite_api.post("/v1/studies/default/models").json()["code"] == "nothing_to_train"
    sqlite_api.put(f"/v1/streams/{stream}/tokens/0/correction", json={})
    model = retrain(sqlite_api)
    assert model["state"] == "failed"
    assert "at least" in model["message"]
    assert sqlite_api.patch("/v1/studies/default", json={"model": model["id"]}).status_code == 409


def test_a_worker_on_another_machine_gets_the_model_but_another_study_does_not(
    postgres_url, tmp_path
):
    (tmp_path / "trained").mkdir()
    (tmp_path / "trained" / "model.json").write_text("{}")
    with Store(tmp_path / "one", postgres_url) as one, Store(tmp_path / "two", postgres_url) as two:
        model = MODELS.add(one, Model(study="default", tokens=1, speaker_ids=[]))
        models.keep(one, model.id, tmp_path / "trained", {}, "")
        assert (models.folder_for(two, "default", model.id) / "model.json").read_text() == "{}"
        assert models.folder_for(two, "another", model.id) is None


def test_requests_that_come_together_start_one_training(store):
    fresh = [Model(study="default", tokens=1, speaker_ids=[]) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(models.begin, store, model) for model in fresh]
    assert [each.exception().code for each in tries if each.exception()] == ["conflict"] * 7
    assert len(MODELS.some(store)) == 1


def test_a_training_whose_worker_died_is_given_up(sqlite_store):
    begun = schema.now() - timedelta(hours=1)
    MODELS.add(sqlite_store, Model(study="default", tokens=1, speaker_ids=[], created_at=begun))
    models.sweep(sqlite_store)
    assert [model.state for model in MODELS.some(sqlite_store)] == ["training"]
    fail_overdue(sqlite_store)
    assert [model.state for model in MODELS.some(sqlite_store)] == ["failed"]

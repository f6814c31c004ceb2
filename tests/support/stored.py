"""Streams with known events, put straight into a store, and the HTTP API on top of it."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime

import pytest

PROMPT = {"text": "妈", "pinyin": "mā", "vowel": "a", "tone": 1}
TAKE = {"prompt": PROMPT, "item": 0, "repetition": 1, "verdict": "kept"}


def opening(mode="tokens", speaker="Asha", passage=None, **fields):
    from tonelark.events import StreamStart

    fields = {"device": "desk", "started_at": datetime.now(UTC), "models": {}, **fields}
    return StreamStart(mode=mode, speaker=speaker, passage=passage, **fields)


def token(index, tone=1, vowel="a", review=False):
    from tonelark.events import Confidence, Token

    start, end = index + 0.25, index + 0.75
    return Token(
        index=index,
        start=start,
        end=end,
        voiced_start=start,
        voiced_end=end,
        tone=tone,
        vowel=vowel,
        gender="female",
        confidence=Confidence(0.9, 0.9, 0.9),
        contour=[200.0] * 10,
        f1=800.0,
        f2=1200.0,
        review=review,
    )


def token_events(speaker="Asha", **fields):
    """Three tokens in three seconds. The second is marked for review."""
    from tonelark.events import Summary

    totals = {"tones": {"1": 2, "3": 1}, "vowels": {"a": 3}, "genders": {"female": 3}}
    summary = Summary(seconds=3.0, speech_seconds=1.5, tokens=3, review=1, **totals)
    tokens = [token(0), token(1, tone=3, review=True), token(2)]
    return [opening("tokens", speaker, **fields), *tokens, summary]


def reading_events(speaker="Asha", **totals):
    """Ten words in ten seconds. The last two are missed, so 48 are correct a minute."""
    from tonelark.events import Summary, Word

    text = "The small dog ran down the hill to the pond."
    words = [
        Word(
            index=index,
            text=word,
            label="correct" if index < 8 else "missed",
            miscue="C" if index < 8 else "M",
            error=index >= 8,
            start=float(index) if index < 8 else None,
            end=index + 0.5 if index < 8 else None,
            confidence=0.9,
        )
        for index, word in enumerate(text.rstrip(".").split())
    ]
    totals = {"errors": 2, "wcpm": 48.0, "accuracy": 0.8, "percentile": 19.0, **totals}
    summary = Summary(seconds=10.0, speech_seconds=4.0, reading_seconds=10.0, **totals)
    return [opening("reading", speaker, [text]), *words, summary]


STORY = (
    "Sam had a red hat and a big bag. He ran up the hill with his dog to the top. "
    "Then they sat in the sun and had a nap."
)


def timed_reading(speaker="Asha", text=STORY, wrong=(), reached=None, seconds=None, **fields):
    """A word a second from 2 s on, as the analyzer would score it with no grade.

    The words in `wrong` are misread. With `reached`, the reader stops after that many.
    """
    from tonelark.events import Clock, Skill, Summary, Word
    from tonelark.reading.clock import stopped, timed_seconds
    from tonelark.reading.verdict import category_of
    from tonelark.reading.words.scoring import total

    texts = text.replace(".", "").split()
    words = [
        Word(
            index=index,
            text=word,
            label="substituted" if word in wrong else "correct",
            miscue="S1" if word in wrong else "C",
            error=word in wrong,
            start=index + 2.0,
            end=index + 3.0,
            confidence=0.9,
            heard="hɛd" if word in wrong else None,
        )
        for index, word in enumerate(texts[:reached])
    ]
    seconds = seconds or words[-1].end + 1
    clock, ending = stopped(Clock(2.0, words[-1].end), not reached, seconds, None)
    totals = total(words, timed_seconds(clock))
    shared = {"wcpm": totals.wcpm, "accuracy": totals.accuracy, "clock": clock, "ending": ending}
    shared |= {"category": category_of(totals), "fluency": 7.0, "percentile": None}
    counts = {
        "words": totals.labels,
        "errors": totals.errors,
        "reading_seconds": totals.reading_seconds,
    }
    return [
        opening("reading", speaker, [text], words=[texts], language="en", **fields),
        *words,
        Skill(
            time=seconds, probabilities=None, reason="As heard.", features={}, final=True, **shared
        ),
        Summary(seconds=seconds, speech_seconds=len(words), **counts, **shared),
    ]


def term_time():
    """A school year in whose middle third today lies."""
    month = datetime.now(UTC).month
    return {
        "first_month": (month - 5) % 12 + 1,
        "last_month": (month + 3) % 12 + 1,
        "time_zone": "UTC",
    }


def numbered(events, stream=None):
    stream = stream or uuid.uuid4().hex
    for seq, event in enumerate(events, 1):
        event.stream, event.seq = stream, seq
    return events


def noise(seconds=3.0, rate=16_000, channels=1, dtype="int16"):
    import numpy as np

    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (round(seconds * rate), channels))
    scale = 1 if dtype == "float32" else np.iinfo(dtype).max
    return (samples * scale).astype(dtype)


def put(store, events, audio=None, **fields):
    """Store a whole stream: its id."""
    from tonelark.store import journal

    stream = numbered(events)[0].stream
    write = journal.Write(stream, events=events, audio=[] if audio is None else [(0, audio)])
    write.opening = journal.Opening(keep_audio=audio is not None, **fields)
    assert journal.write(store, [write]) == {}
    return stream


def contents(store):
    """Every row of every table."""
    from tonelark.store.schema import metadata

    with store.reading() as db:
        return {
            table.name: db.execute(table.select().order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


def api_client(store, host="127.0.0.1", public_urls=(), **options):
    """Calls the app inside this process."""
    from tonelark.service.access import Access
    from tonelark.service.api import create_app

    return client_of(create_app(store, Access(store, host, public_urls), **options))


def client_of(app):
    from starlette.testclient import TestClient

    return TestClient(app, base_url="http://127.0.0.1:8765")


_apps = []


def _reused_client(store):
    """On one app for all tests, since building its routes takes longer than most of them."""
    from tonelark.service.access import Access

    if not _apps:
        _apps.append(api_client(store).app)
    state = _apps[0].state
    state.service = replace(state.service, store=store, access=Access(store))
    return client_of(_apps[0])


def bearer(store, role="admin", study=None):
    from tonelark.store import keys

    secret = keys.issue(store, keys.Key(name=role, role=role, study=study))
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture
def sqlite_store(tmp_path):
    from tonelark.store.database import Store

    with Store(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def api(store):
    with _reused_client(store) as client:
        yield client


@pytest.fixture
def sqlite_api(sqlite_store):
    with _reused_client(sqlite_store) as client:
        yield client

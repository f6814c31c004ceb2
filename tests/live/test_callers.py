"""What a stream may say and be told depends on who opens it."""

import httpx
import pytest

from support.service import annotate_live, dial, send_all, tell, until, until_closed
from tonelark.service.access import COOKIE
from tonelark.store import erase, keys
from tonelark.store.studies import SPEAKERS, Speaker
from tonelark.synthesis import reading


def browser(store, key):
    return {"additional_headers": {"Cookie": f"{COOKIE}={keys.sign_in(store, key)}"}}


@pytest.fixture
def asha(service):
    return SPEAKERS.add(service.store, Speaker(study="default", name="Asha"))


async def test_an_id_follows_a_renamed_speaker_and_never_becomes_a_name(service, asha):
    SPEAKERS.change(service.store, asha.id, {"name": "Asha Rao"})
    assert (await annotate_live(service.url, b"", speaker=asha.id))[1]["speaker"] == "Asha Rao"
    erase.speaker(service.store, asha)
    [refusal] = await annotate_live(service.url, b"", speaker=asha.id)
    assert "no longer on the roster" in refusal["message"]
    assert SPEAKERS.some(service.store) == []


async def test_a_tablet_adds_no_one_and_keeps_to_its_own_child(service, asha):
    SPEAKERS.add(service.store, Speaker(study="default", name="Ben"))
    code, _ = keys.make_join_code(service.store, "default", keys.Assignment(speaker=asha.id))
    tablet = browser(service.store, keys.redeem(service.store, code))
    for speaker, expected in {"Cara": "not_found", "Ben": "forbidden"}.items():
        async with dial(service.url, **tablet) as socket:
            await tell(socket, "start", speaker=speaker)
            assert [each["code"] for each in await until_closed(socket)] == [expected]


async def test_a_tablet_is_sent_no_scores_even_when_it_resumes(service, asha):
    tablet = browser(service.store, keys.hand_over(service.store, "default", "teacher"))
    text = "The cat sat on the mat."
    async with dial(service.url, **tablet) as socket:
        await tell(socket, "start", mode="reading", text=text, speaker=asha.id)
        await send_all(socket, [reading([text]).pcm, {"type": "end"}])
        sent = await until_closed(socket)
    async with dial(service.url, **tablet) as socket:
        await tell(socket, "start", resume=sent[0]["stream"], after=0)
        replayed = await until_closed(socket)
    for messages in (sent, replayed):
        assert {"word", "skill", "sentence", "summary"} <= {each["type"] for each in messages}
        scores = {"label", "error", "wcpm", "accuracy", "category", "fluency", "features", "reason"}
        assert not scores & {field for each in messages for field in each}


async def test_signing_out_closes_that_browsers_live_view(service):
    keys.issue(service.store, key := keys.Key(name="Teacher", role="admin"))
    own = browser(service.store, key)
    async with (
        dial(service.url, "/v1/events", **own) as viewer,
        httpx.AsyncClient(headers=own["additional_headers"], trust_env=False) as api,
    ):
        await api.delete(f"{service.url}/v1/session")
        assert (await until(viewer, "error"))[-1]["code"] == "unauthorized"

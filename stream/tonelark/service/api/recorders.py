"""Classroom recorders: their state, their class, and commands for them."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Path
from fastapi.concurrency import run_in_threadpool

from tonelark.errors import TonelarkError
from tonelark.materials.fields import Fields, Name
from tonelark.protocol import Start
from tonelark.service.api.dependencies import (
    Paged,
    TheCaller,
    TheService,
    TheStore,
    scope_to,
    whole_service_admin,
    within,
)
from tonelark.settings import parse_fields
from tonelark.store import schema
from tonelark.store.database import Store
from tonelark.store.recorders import RECORDERS, Recorder, assign, order
from tonelark.store.records import Page
from tonelark.store.studies import STUDIES, speaker_meant

router = APIRouter(tags=["Recorders"])

Device = Annotated[str, Path(min_length=1, max_length=200)]
# With a key for one class, someone could otherwise claim another class's recorder.
_WHOLE_SERVICE = [Depends(whole_service_admin)]


class Placement(Fields):
    study: Name


@router.get("/recorders")
def list_recorders(study: Annotated[str | None, scope_to("view")], page: Paged) -> Page[Recorder]:
    return page.of(RECORDERS, *within(study, schema.recorders.c.study))


@router.post("/recorders/{device:path}/command", status_code=202)
async def command_recorder(
    device: Device,
    message: Annotated[dict[str, Any], Body(description="A `start` or `end` message.")],
    service: TheService,
    caller: TheCaller,
) -> None:
    caller.require("admin", caller.study)
    recorder = await run_in_threadpool(RECORDERS.get, service.store, device)
    caller.require("admin", recorder.study)
    if message.get("type") not in ("start", "end"):
        raise TonelarkError("bad_message", "A command's type is `start` or `end`.")
    if service.send_command is None:
        advice = "Ask whoever runs Tonelark to connect it to their MQTT broker."
        raise TonelarkError("conflict", f"Recorders cannot be reached. {advice}")
    if not recorder.online:
        raise TonelarkError("conflict", "This recorder is offline. Check its power and network.")
    if message["type"] == "start":
        message = await run_in_threadpool(_ordered, service.store, recorder, message)
    await service.send_command(device, message)


def _ordered(store: Store, recorder: Recorder, message: dict[str, Any]) -> dict[str, Any]:
    """A recorder knows no ids, so it is sent its speaker's name as it is now."""
    start = parse_fields(message, Start)
    speaker = speaker_meant(store, recorder.study, start.speaker) if start.speaker else None
    order(store, recorder.device, start.title, speaker.id if speaker else None)
    return message | {"speaker": speaker.name} if speaker else message


@router.put("/recorders/{device:path}", dependencies=_WHOLE_SERVICE)
def place_recorder(device: Device, given: Placement, store: TheStore) -> Recorder:
    """Chooses the class that its streams go to from now on."""
    return assign(store, device, STUDIES.get(store, given.study).id)


@router.delete("/recorders/{device:path}", status_code=204, dependencies=_WHOLE_SERVICE)
def delete_recorder(device: Device, store: TheStore) -> None:
    """Takes it off the list. Its streams stay, and it returns if it is heard again."""
    RECORDERS.remove(store, device)

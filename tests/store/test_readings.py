"""A stored reading's percentile, completeness and bounds."""

import csv
import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support.stored import numbered, put, reading_events, term_time, timed_reading
from tonelark.events import AudioWarning, Error
from tonelark.review.school_year import Calendar
from tonelark.store import journal, ranking

CLASS = "/v1/studies/default"


def table(api, stream, format="class"):
    content = api.get(f"/v1/streams/{stream}/export?format={format}").content
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def rank(api, stream):
    found = api.get(f"/v1/streams/{stream}").json()
    return found["grade"], found["season"], found["totals"]["percentile"]


@pytest.mark.parametrize(
    ("months", "seasons"),
    [
        ((9, 6), "wwwsss--aaaw"),
        ((2, 12), "-aaaawwwssss"),
        ((1, 12), "aaaawwwwssss"),
        ((None, None), "-" * 12),
    ],
)
def test_a_season_is_a_third_of_the_classs_own_year(months, seasons):
    days = [datetime(2026, month, 15, tzinfo=UTC) for month in range(1, 13)]
    assert "".join((Calendar(UTC, *months).season(day) or "-")[0] for day in days) == seasons


def test_the_school_year_starts_at_the_schools_own_midnight():
    time = datetime(2026, 1, 31, 20, tzinfo=UTC)
    assert Calendar(UTC, 2, 12).season(time) is None
    assert Calendar(ZoneInfo("Pacific/Auckland"), 2, 12).season(time) == "autumn"


def test_a_percentile_comes_once_the_grade_and_the_school_year_are_known(store, api):
    stream = put(store, timed_reading())
    api.patch(CLASS, json={"grade": 2})
    assert rank(api, stream) == (2, None, None)
    api.patch(CLASS, json=term_time())
    assert rank(api, stream) == rank(api, put(store, timed_reading())) == (2, "winter", 26)
    api.post(f"{CLASS}/roster", content="name,grade\nAsha,1")
    assert rank(api, stream) == (1, "winter", 75)
    assert table(api, stream)[0]["percentile"] == "75.0"


def test_a_percentile_follows_a_reading_to_another_child_and_that_childs_grade(store, api):
    stream = put(store, timed_reading(grade=2, season="spring"))
    ben = api.post(f"{CLASS}/speakers", json={"name": "Ben", "grade": 1}).json()["id"]
    api.patch(f"/v1/streams/{stream}", json={"speaker_id": ben})
    api.patch(CLASS, json=term_time())
    assert rank(api, stream) == (1, "spring", 50)
    api.patch(f"/v1/speakers/{ben}", json={"grade": None})
    assert rank(api, stream) == (None, "spring", None)


def test_moving_up_a_grade_leaves_last_years_readings_alone(sqlite_store, sqlite_api, monkeypatch):
    sqlite_api.patch(CLASS, json=term_time())
    graded, ungraded = (put(sqlite_store, timed_reading(grade=grade)) for grade in (1, None))
    monkeypatch.setattr(ranking, "now", lambda: datetime.now(UTC) + timedelta(days=365))
    sqlite_api.patch(CLASS, json={"grade": 3})
    assert [rank(sqlite_api, stream)[0] for stream in (graded, ungraded)] == [1, 2]


def test_a_list_has_items_a_minute_and_no_percentile(sqlite_store, sqlite_api):
    sqlite_api.patch(CLASS, json={"grade": 2, **term_time()})
    [row] = table(sqlite_api, put(sqlite_store, timed_reading(task="words")))
    assert (row["task"], row["measure"]) == ("words", "items correct per minute")
    assert (row["wcpm"], row["accuracy"], row["percentile"]) == ("60.0", "1.0", "")


@pytest.mark.parametrize(
    "fields", [{"time_zone": "Mars/Base"}, {"time_zone": "../x"}, {"first_month": 9}]
)
def test_a_senseless_calendar_is_refused(sqlite_api, fields):
    assert sqlite_api.patch(CLASS, json=fields).status_code == 422


def test_dates_are_in_the_schools_time_zone(sqlite_store, sqlite_api):
    sqlite_api.patch(CLASS, json={"time_zone": "Pacific/Auckland"})
    began = datetime(2026, 3, 2, 21, tzinfo=UTC)
    [row] = table(sqlite_api, put(sqlite_store, timed_reading(started_at=began)))
    assert (row["date"], row["recording"]) == (
        "2026-03-03 10:00:00+13:00",
        "Asha_2026-03-03_100000",
    )


@pytest.mark.parametrize("fault", ["short", "failed", "abandoned", "events_missing"])
def test_an_incomplete_reading_says_so_and_has_no_percentile(store, api, fault):
    api.patch(CLASS, json={"grade": 2, **term_time()})
    events = timed_reading(reached=26 if fault == "short" else None)
    if fault == "failed":
        events[-1] = Error(code="bad_audio", message="")
    stream = numbered(events)[0].stream
    if fault == "events_missing":
        del events[5]
    write = journal.Write(stream, 0, journal.Opening(), events, connected=fault != "abandoned")
    journal.write(store, [write])
    cause = "cut_off" if fault in ("short", "failed") else fault
    assert api.get(f"/v1/streams/{stream}").json()["incomplete"] == cause
    api.put(f"/v1/streams/{stream}/words/0/correction", json={}).raise_for_status()
    [row] = table(api, stream)
    assert (row["complete"], row["incomplete"], row["percentile"]) == ("FALSE", cause, "")
    assert {row["complete"] for row in table(api, stream, "csv")} == {"FALSE"}


def test_a_recorders_late_events_make_its_reading_whole(store, api):
    api.patch(CLASS, json={"grade": 2, **term_time()})
    events = numbered(timed_reading())
    for some, incomplete in ((events[:1] + events[9:], "events_missing"), (events[1:9], None)):
        journal.ingest(store, [("pi", event) for event in some])
        assert api.get(f"/v1/streams/{events[0].stream}").json()["incomplete"] == incomplete
    assert rank(api, events[0].stream) == (2, "winter", 26)


def test_lost_audio_makes_a_reading_with_no_ending_incomplete(sqlite_store, sqlite_api):
    *events, summary = reading_events()
    stream = put(sqlite_store, [*events, AudioWarning(time=3, code="gap", message=""), summary])
    assert table(sqlite_api, stream)[0]["incomplete"] == "cut_off"


def test_the_category_and_reason_follow_corrections_and_their_undoing(sqlite_store, sqlite_api):
    stream = put(sqlite_store, timed_reading())
    before = table(sqlite_api, stream)
    words = [f"/v1/streams/{stream}/words/{index}/correction" for index in range(15)]
    for word in words:
        sqlite_api.put(word, json={"label": "incorrect"})
    [row] = table(sqlite_api, stream)
    assert (row["accuracy"], row["category"]) == ("0.5", "incorrect")
    assert row["reason"] == "15 of 30 words were read correctly."
    for word in words:
        sqlite_api.delete(word)
    assert table(sqlite_api, stream) == before


def test_a_teachers_start_and_stuck_word_change_the_totals_and_the_words(store, api):
    stream = put(store, timed_reading(reached=20, seconds=70))
    bounds, before = f"/v1/streams/{stream}/bounds", table(api, stream)
    totals = api.put(bounds, json={"start": 4, "stuck": 20}).json()["totals"]
    assert (totals["wcpm"], totals["errors"], totals["reading_seconds"]) == (18, 1, 60)
    words = table(api, stream, "csv")
    assert [row["scored"] for row in words] == ["FALSE"] * 2 + ["TRUE"] * 19
    assert (words[-1]["text"], words[-1]["error"]) == ("Then", "TRUE")
    assert api.get(bounds).json() == {"start": 4, "stop": None, "stuck": 20}
    assert api.put(bounds, json={"stop": 12}).json()["incomplete"] == "cut_off"
    api.put(bounds, json={})
    assert table(api, stream) == before


@pytest.mark.parametrize(
    "given", [{"start": 9, "stop": 8}, {"stop": 99}, {"stuck": 30}, {"stop": 1}]
)
def test_impossible_bounds_are_refused(sqlite_store, sqlite_api, given):
    bounds = f"/v1/streams/{put(sqlite_store, timed_reading())}/bounds"
    assert sqlite_api.put(bounds, json=given).json()["code"] == "bad_correction"
    assert not any(sqlite_api.get(bounds).json().values())


def test_what_was_heard_is_in_the_words_table(sqlite_store, sqlite_api):
    row = table(sqlite_api, put(sqlite_store, timed_reading(wrong=["had"])), "csv")[1]
    assert (row["text"], row["heard"], row["heard_as"]) == ("had", "hɛd", "hed")

"""A class's calendar: which school year a day is in, and which season of it."""

from datetime import date, datetime, tzinfo
from functools import cache
from typing import Annotated, NamedTuple
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

_SEASONS = ("autumn", "winter", "spring")
"""The norms' names for the first, middle and last third of a school year, in either hemisphere."""


@cache
def _zones() -> set[str]:
    """Without the names that only this machine, and no browser, knows."""
    return available_timezones() - {"localtime", "posixrules", "Factory"}


def _known_zone(name: str) -> str:
    if name not in _zones():
        raise ValueError("give a time zone by its region and city, such as Africa/Nairobi")
    return name


Month = Annotated[int, Field(ge=1, le=12)]
ZoneName = Annotated[str, AfterValidator(_known_zone)]


class Calendar(NamedTuple):
    zone: tzinfo | None
    """None for this machine's own."""
    first_month: int | None
    last_month: int | None

    def season(self, time: datetime) -> str | None:
        """None in the long holiday, and for a class whose school year is not known."""
        if not (self.first_month and self.last_month and (year := self.year(time))):
            return None
        began = date(year - (self.first_month > self.last_month), self.first_month, 1)
        ended = date(year + self.last_month // 12, self.last_month % 12 + 1, 1)
        day = time.astimezone(self.zone).date()
        return _SEASONS[len(_SEASONS) * (day - began) // (ended - began)] if day >= began else None

    def year(self, time: datetime) -> int | None:
        """When the school year ends. The long holiday belongs to the coming one."""
        local = time.astimezone(self.zone)
        return local.year + (local.month > self.last_month) if self.last_month else None

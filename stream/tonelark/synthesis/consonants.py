"""Consonants by their manner and place, for either language."""

from tonelark.synthesis.vocal_tract import Sound


def _place(f2: float, f3: float, firmness: float, hiss: float, hertz: float, width: float) -> Sound:
    return Sound(250, f2, f3, 100, firmness, 0, hiss=hiss, hiss_hertz=hertz, hiss_width=width)


LIPS = _place(850, 2200, 0.6, 0.07, 1000, 6000)
LIP_AND_TEETH = _place(1000, 2250, 0.6, 0.035, 5000, 12000)
TEETH = _place(1450, 2650, 0.9, 0.03, 6000, 9000)
RIDGE = _place(1650, 2700, 1, 0.18, 5800, 2200)
BEHIND_RIDGE = _place(1850, 2550, 1.2, 0.22, 3000, 1800)
PALATE = _place(2150, 3000, 1.2, 0.19, 4800, 2000)
VELUM = _place(1850, 2250, 0.7, 0.13, 1900, 700)

H = [Sound(500, 1500, 2500, 75, firmness=0.02, voicing=0, breath=0.16)]


def fricative(place: Sound, ms: float = 110, *, voiced: bool = False) -> list[Sound]:
    if voiced:
        return [place._replace(ms=ms, hiss=place.hiss * 0.6, voicing=0.2, muffling=0.6)]
    return [place._replace(ms=ms)]


def stop(
    place: Sound, burst_ms: float = 15, breath_ms: float = 0, *, voiced: bool = False
) -> list[Sound]:
    """A closure, its burst (long for an affricate), and any aspiration."""
    closure = place._replace(ms=60, hiss=0, voicing=0.14 * voiced, muffling=1)
    burst = place._replace(ms=burst_ms, hiss_hertz=min(place.hiss_hertz, 4000 + 20 * burst_ms))
    breath = place._replace(ms=breath_ms, firmness=0.1, hiss=place.hiss / 4, breath=0.15)
    return [closure, burst, breath] if breath_ms else [closure, burst]


def nasal(place: Sound, ms: float = 75) -> list[Sound]:
    return [place._replace(ms=ms, hiss=0, voicing=0.6, nasality=1, muffling=0.12)]

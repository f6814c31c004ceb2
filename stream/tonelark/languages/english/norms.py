"""Hasbrouck and Tindal's 2017 norms for self-paced oral reading in English."""

PERCENTILES = (10, 25, 50, 75, 90)
NORMS: dict[int, dict[str, tuple[int, ...]]] = {
    1: {"winter": (9, 16, 29, 59, 97), "spring": (18, 34, 60, 91, 116)},
    2: {
        "autumn": (23, 36, 50, 84, 111),
        "winter": (35, 59, 84, 109, 131),
        "spring": (43, 72, 100, 124, 148),
    },
    3: {
        "autumn": (40, 59, 83, 104, 134),
        "winter": (62, 79, 97, 137, 161),
        "spring": (63, 91, 112, 139, 166),
    },
    4: {
        "autumn": (60, 75, 94, 125, 153),
        "winter": (71, 95, 120, 143, 168),
        "spring": (83, 105, 133, 160, 184),
    },
    5: {
        "autumn": (64, 87, 121, 153, 179),
        "winter": (84, 109, 133, 160, 183),
        "spring": (102, 119, 146, 169, 195),
    },
    6: {
        "autumn": (89, 112, 132, 159, 185),
        "winter": (91, 116, 145, 166, 195),
        "spring": (91, 122, 146, 173, 204),
    },
}
"""Words correct per minute at each of `PERCENTILES`, by grade and season."""

"""The spelling patterns of phonics teaching that a word has, checked against its sounds."""

import re

from tonelark.languages.english.dictionary import lookup

PATTERNS = (
    "short vowels",
    "long vowels with silent e",
    "vowel teams",
    "r-controlled vowels",
    "digraphs",
    "blends",
    "endings",
)
"""In the order in which they are named."""

_SHORT = {"a": {"AE"}, "e": {"EH"}, "i": {"IH"}, "o": {"AA", "AO"}, "u": {"AH"}}
_LONG = {"a": {"EY"}, "e": {"IY"}, "i": {"AY"}, "o": {"OW"}, "u": {"UW"}, "y": {"AY"}}
_TEAMS = {
    "ai|ay|eigh": {"EY"},
    "ee|ie|ei|ey": {"IY"},
    "ea": {"IY", "EH", "EY"},
    "ie|igh": {"AY"},
    "oa|oe|ow": {"OW"},
    "oo|ew|ue|ui|ou": {"UW"},
    "oo": {"UH"},
    "ou|ow": {"AW"},
    "oi|oy": {"OY"},
    "au|aw": {"AO", "AA"},
}
_DIGRAPHS = {
    "sh": {"SH"},
    "ch": {"CH", "K", "SH"},
    "th": {"TH", "DH"},
    "ph": {"F"},
    "wh": {"W"},
    "ck": {"K"},
    "ng(?![aeiou])|nger$": {"NG"},
}
_BLEND = re.compile(
    "^(?:[bcfgps]l|[bcdfgpt]r|s[kmnptw]|sc(?![ei])|squ|[dt]w|[st]hr)"
    "|(?:n[dkt]|nch|mp|s[kpt]|[cfpx]t|l[fpt]|(?<!ou)ld|(?<![ao])lk)$"
)
_ENDINGS = "ing|ed|es|s|est|ly|ful|less|ness|ment"


def spelling_patterns(word: str) -> tuple[str, ...]:
    """An irregular word, such as "was", has none. A made-up word goes by its spelling alone."""
    plain = re.sub("['’].*", "", word.casefold())
    found = {name for part in re.findall("[a-z]{2,40}", plain) for name in _patterns(part)}
    return tuple(name for name in PATTERNS if name in found)


def _stem(word: str) -> str:
    """`hoping` is hope, and `hopping` is hop. The stem must sound as it does in the word."""
    said = lookup(word)
    for size in range(4, 0, -1):
        start, ending = word[:-size], word[-size:]
        if (
            not said
            or not re.fullmatch(_ENDINGS, ending)
            or re.search("(?<![ln]e)ss$|(?:us|is|eed)$", word)
        ):
            continue
        undoubled = start[:-1] if start[-2:] == start[-1:] * 2 else ""
        with_e = f"{start}e" if ending[0] in "ei" else ""
        for stem in (
            undoubled if start[-1:] not in "flsz" else "",
            with_e,
            start,
            f"{start[:-1]}y",
        ):
            is_word = len(stem) > 2 or (stem in ("go", "do", "be") and ending == "ing")
            changed_y = stem not in (undoubled, with_e, start)
            if is_word and (start[-1:] == "i" or not changed_y) and _begins(said[0], stem):
                return stem
    return word


def _begins(said: tuple[str, ...], stem: str) -> bool:
    return any(len(way) < len(said) and said[: len(way)] == way for way in lookup(stem))


def _patterns(word: str) -> set[str]:
    stem = _stem(word)
    ways = lookup(stem)
    sounds = {phone.rstrip("012") for way in ways[:1] for phone in way}
    stressed = {phone[:-1] for way in ways for phone in way if phone[-1] in "12"}
    letters = stem.replace("qu", "kw")

    def heard(wanted: set[str], among: set[str]) -> bool:
        return not ways or bool(wanted & among)

    def has(spellings: dict[str, set[str]]) -> bool:
        return any(re.search(key, letters) and heard(own, sounds) for key, own in spellings.items())

    silent_e = re.search("(?<![aeiou])([aeiouy])(?:[^aeiourwxy]|th|st|ng)e$", letters)
    closed = re.findall("(?<![aeiou])([aeiou])(?![aeiouwyr]|gh|.e$|l[lk]$(?<=al.)|$)", letters)
    irregular = stem in ("the", "of", "was", "what", "from", "any", "many", "want")
    tests = (
        not irregular and any(heard(_SHORT[vowel], stressed) for vowel in closed),
        silent_e and heard(_LONG[silent_e[1]], sounds),
        has({f"(?:{team})(?!r)": own for team, own in _TEAMS.items()}),
        re.search("[aeiou]r(?![aeiouyr])|[aeiou]re$|[eiu]rr$", letters),
        has(_DIGRAPHS),
        _BLEND.search(stem),
        stem != word,
    )
    return {name for name, passed in zip(PATTERNS, tests, strict=True) if passed}

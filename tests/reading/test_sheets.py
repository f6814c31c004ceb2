import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonelark.errors import TonelarkError
from tonelark.materials.passage import read_passage
from tonelark.materials.sheet import set_scored, sheet_lines
from tonelark.materials.texts import built_in_passages, text_settings

CASES = Path(__file__).parents[3] / "shared" / "cases" / "reading"
STORIES = [each.text.strip() for each in built_in_passages()[:6]]
STORY = "Sam was 7 in 1999. He had 12 hens and a well-known goat. They all lived at number 25."


def scored(text, **options):
    """What is asked of the reader."""
    passage = read_passage(text, **options)
    return [
        ([(word.piece, word.spoken) for word in words if word.scored], syllables)
        for words, syllables in zip(passage.by_sentence(), passage.syllables, strict=True)
        if syllables or any(word.scored for word in words)
    ]


def unscored(text):
    return " ".join(word.text for word in read_passage(text).words if not word.scored)


def counted(lines, form, start=0):
    for at, line in enumerate(lines, 1):
        size = len(line.split())
        yield form.format(line=line, at=at, before=start, own=size, total=(start := start + size))


@pytest.mark.parametrize("name", ["stella-title.txt", "stella-wrapped.txt", "stella-counts.txt"])
def test_a_schools_sheet_asks_the_same_as_the_plain_text(name):
    plain = text_settings(CASES / "stella.txt")["text"]
    assert scored(text_settings(CASES / name)["text"]) == scored(plain)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_prose_is_the_same_at_any_width(ending):
    for story in (*STORIES, STORY):
        for width in range(22, 110, 3):
            wrapped = ending.join(textwrap.wrap(story, width))
            assert read_passage(wrapped).sentences == read_passage(story).sentences, width
            assert not unscored(wrapped), width


@pytest.mark.parametrize(
    "form",
    [
        "{line}\t{total}",
        "{line} {total}",
        "{line} ({total})",
        "{line}   [{total}]",
        "{line} {own}",
        "{line}\n{total}",
        "{before} {line}",
        "{total}\t{line}",
        "{at} {line}",
        "{at}. {line}",
        "{at}\t{line}\t{total}",
    ],
)
@pytest.mark.parametrize("heading", ["", "A Day to Remember\nby Ann Lee\n"])
def test_counts_and_line_numbers_are_not_words(form, heading):
    for story in (*STORIES, STORY):
        for width in (28, 45, 70)[: 1 if story is STORY else 3]:
            sheet = heading + "\n".join(counted(textwrap.wrap(story, width), form))
            assert scored(sheet) == scored(story), sheet


def test_every_fifth_line_number_and_page_numbers_are_not_words():
    lines = textwrap.wrap(STORIES[1], 45)
    lines = [f"{at} {line}" if at % 5 == 0 else line for at, line in enumerate(lines, 1)]
    lines[7:7] = ["", "Page 1 of 2", ""]
    assert scored("\n".join([*lines, "", "- 2 -", "Total words: 125"])) == scored(STORIES[1])


@pytest.mark.parametrize(
    "text",
    [
        "Tom is 5\nAnn is 7\nI am 9",
        "1 red hen\n2 fat ducks\n3 pigs",
        "It was built (1999) by 3.",
        "7",
        "The year was\n1999\nand we were young.",
        "By Monday\nthe rain had gone.",
    ],
)
def test_a_storys_own_numbers_stay(text):
    assert [word.piece.strip() for word in read_passage(text).words if word.scored] == text.split()


@pytest.mark.parametrize("hyphen", ["-", "\u00ad", "‐"])
def test_a_word_split_across_lines_is_one_word(hyphen):
    sheet = f"On Wednes{hyphen}\nday we met a well-\nknown Zor{hyphen}\nbix."
    assert read_passage(sheet).sentences == ["On Wednesday we met a well-known Zorbix."]


@pytest.mark.parametrize(
    "lines",
    [
        ["The rain is on the roof,", "The wind is at the door,", "And I am in my bed", "To snore."],
        [
            "I have a little cat",
            "who sleeps upon a mat",
            "and when I ring a bell",
            "he runs as well.",
        ],
        ["the sun is up,", "the sky is blue,", "and I am off", "to play with you."],
        ["Rain on the green grass", "Rain on the tree", "Rain on the roof top"],
        ["cat", "dog", "sun", "hat"],
        ["Cat", "Dog", "Sun", "Hat"],
        ["We need:", "- two eggs", "- some milk", "Mix them well."],
    ],
)
def test_verse_and_lists_keep_their_lines(lines):
    assert read_passage("\n".join(lines)).sentences == lines
    assert not unscored("\n".join(lines))


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("The Red Hat\n", "The Red Hat"),
        ("The red hat\n", "The red hat"),
        ("THE RED HAT\n\n", "THE RED HAT"),
        ("Where Is My Hat?\n", "Where Is My Hat"),
        ("Dr. Sam and the Duck\n", "Dr. Sam and the Duck"),
        ("Hats\nWritten by A. N. Lee\n\n", "Hats Written by A N Lee"),
        ("Name: ______ Date: ____\nGrade 2\n\nHats\n", "Name Date Grade 2 Hats"),
        ("Hats!\n", "Hats"),
        ("Chapter 1\nThe Storm\n", "Chapter 1 The Storm"),
        ("# Read this aloud.\n", "Read this aloud"),
    ],
)
@pytest.mark.parametrize("width", [50, 1000])
def test_a_heading_is_shown_but_not_scored(heading, words, width):
    sheet = heading + textwrap.fill(STORIES[0], width)
    assert (unscored(sheet), scored(sheet)) == (words, scored(STORIES[0]))


def test_speakers_labels_are_not_scored():
    play = "Narrator: It was late.\nMr. Fox: Who is\nthere? Tell me.\nHen 2 (softly): Only me."
    assert unscored(play) == "Narrator Mr. Fox Hen 2 softly"
    assert read_passage(play).syllables == [3, 3, 2, 3]
    assert unscored("Teacher: Sit down.") == "Teacher"
    assert not unscored("Remember: look both ways.\nThen cross.")


def test_a_teacher_overrules_the_guess_for_any_line():
    sheet = "Shopping\n\nWe went out.\nIt was fun."
    assert [(line.index, line.scored) for line in sheet_lines(sheet)] == [
        (0, False),
        (2, True),
        (3, True),
    ]
    changed = set_scored(set_scored(sheet, 0, True), 3, False)
    assert changed == "+ Shopping\n\nWe went out.\n# It was fun."
    assert unscored(changed) == "It was fun"
    assert set_scored(set_scored(changed, 0, False), 3, True) == sheet
    with pytest.raises(TonelarkError, match="no words to score"):
        read_passage("# All of it.")


def test_a_list_of_sentences_keeps_its_items():
    passage = read_passage(
        [
            "My Day",
            "We went out after school to",
            "",
            "the little shop on the hill at 4",
            "and then we all ran home.",
        ]
    )
    assert (passage.bounds, passage.syllables[0]) == ([0, 2, 8, 8, 16, 22], 0)


def test_counts_for_the_lines_as_typed_keep_those_lines():
    assert read_passage("We went out to\nthe shop.", syllables=[4, 2]).syllables == [4, 2]


PIECES = ["Tom: ", "ANN: ", "# ", "+ ", "\n", "\n\n", "The Hat", " we ran", ". ", "-", "\t", " 2"]
PIECES += ["1", "½", "/", "\u00ad", "by Al", "中", "VII", " St.", "{3}", "(4)", "$", ":", "_", "&"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_sheet_is_read_the_same_from_its_marked_sentences(text):
    passage = read_passage(f"{text}\n\n+ Go on.", "en")
    assert all(word.spoken for word in passage.words)
    assert [w.text for w in read_passage(passage.marked(), "en").words] == [
        w.text for w in passage.words
    ]


@pytest.mark.parametrize("separator", ",;")
def test_counts_saved_from_a_spreadsheet_are_not_words(separator):
    sheet = text_settings(CASES / "stella-counts.txt")["text"].replace(" \t", "\t")
    assert len(read_passage(sheet.replace("\t", separator)).words) == 69

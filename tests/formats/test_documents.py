import io
import random
import textwrap
import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import OxmlElement
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from tonelark.errors import TonelarkError
from tonelark.materials.passage import read_passage
from tonelark.materials.texts import file_settings, text_beside, text_settings

CASES = Path(__file__).parents[3] / "shared" / "cases" / "reading"
STORY = (
    "José found a “fine” old kite in the shed. He took it to the top of the hill with his "
    "friend Bob. The wind was strong, and the kite flew over 20 trees before it came down."
)
LINES = textwrap.wrap(STORY, 45)
VTT = """WEBVTT - a story

NOTE not read

one
00:01.250 --> 00:03.500 align:start
<v Ann>The <00:02.000>cat sat.</v>

00:00:04.000 --> 00:00:06.000
Tom &amp; I
ran.
"""


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def word_file():
    document = docx.Document()
    document.add_heading("a kite.", 0)
    paragraph = document.add_paragraph(STORY[:20])
    tracked = OxmlElement("w:ins")
    tracked.append(paragraph.add_run(STORY[20:])._r)
    paragraph._p.append(tracked)
    document.sections[0].footer.paragraphs[0].text = "Hill School"
    return saved(document)


def word_table():
    document = docx.Document()
    table, total = document.add_table(0, 2), 0
    for line in LINES:
        total += len(line.split())
        for cell, text in zip(table.add_row().cells, (line, str(total)), strict=True):
            cell.text = text
    return saved(document)


def pdf_file(*pages):
    file = io.BytesIO()
    with PdfPages(file) as pdf:
        for lines in pages:
            figure = Figure()
            for at, line in enumerate(lines):
                figure.text(0.1, 0.9 - at / 15, line)
            pdf.savefig(figure)
    return file.getvalue()


FILES = {
    "a.docx": word_file,
    "table.DOCX": word_table,
    "a.pdf": lambda: pdf_file(["The Kite", *LINES[:2], "1"], [*LINES[2:], "2"]),
    "a.rtf": lambda: rb"{\rtf1\ansi " + STORY.encode("cp1252").replace(b"\xe9", rb"\'e9") + b"}",
}


def scored(settings):
    passage = read_passage(settings["text"])
    return [word.piece for word in passage.words if word.scored], [*filter(None, passage.syllables)]


@pytest.mark.parametrize("name", FILES)
def test_a_document_beside_a_recording_or_uploaded_gives_its_text(tmp_path, name):
    data = FILES[name]()
    (tmp_path / name).write_bytes(data)
    settings = text_settings(text_beside((tmp_path / name).with_suffix(".wav")))
    assert settings == file_settings(data, name)
    assert scored(settings) == scored({"text": STORY})


@pytest.mark.parametrize("name", ["stella.rtf", "stella.txt"])
def test_a_word_processors_markup_is_not_words_under_any_name(name):
    settings = file_settings((CASES / "stella.rtf").read_bytes(), name)
    assert scored(settings) == scored(text_settings(CASES / "stella.txt"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_webvtt_cue_is_a_sentence_with_its_interval(encoding):
    settings = file_settings(VTT.replace("\n", "\r\n").encode(encoding), "a.vtt")
    assert read_passage(settings["text"]).sentences == ["The cat sat.", "Tom & I ran."]
    assert settings["intervals"] == [(1.25, 3.5), (4, 6)]


def packed(size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * size)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.doc", lambda: b"Any text", r"\.doc files cannot"),
        ("a.JPG", lambda: b"Any text", "a picture"),
        ("a.opus", lambda: b"Any text", "a recording"),
        ("a.txt", word_file, "not plain text"),
        ("a.pdf", lambda: pdf_file([]), "a scan"),
        ("a.docx", lambda: saved(docx.Document()), "empty"),
        ("a.docx", lambda: packed(9 * 2**20), "limit of 8 MiB"),
        ("a.pdf", lambda: bytes(17 * 2**20), "limit of 16 MiB"),
        ("a.txt", lambda: b"go " * 40_000, "100,000 characters"),
        ("a.vtt", lambda: b"Just text", "not WebVTT"),
        ("a.vtt", lambda: b"WEBVTT\n", "no cue"),
        ("a.vtt", lambda: VTT.replace("00:03.500", "soon").encode(), "not WebVTT"),
        ("a.vtt", lambda: VTT.replace("00:03.500", "00:01.000").encode(), "times of cue 1"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(name, data, cause):
    with pytest.raises(TonelarkError, match=f"{name}.*{cause}"):
        file_settings(data(), name)


@pytest.mark.parametrize("name", FILES)
def test_a_document_that_was_cut_short_is_refused(name):
    data = FILES[name]()
    for size in random.Random(0).sample(range(len(data) * 9 // 10), 10):
        with pytest.raises(TonelarkError, match=f"{name} is damaged"):
            file_settings(data[:size], name)

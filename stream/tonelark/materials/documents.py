"""The text in a plain file, a Word document, an RTF file or a PDF.

The libraries are imported late, because most texts need none of them.
"""

import io
import mimetypes
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from tonelark.errors import TonelarkError
from tonelark.materials.sheet import NOT_SCORED
from tonelark.materials.tables import decode

MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_MARKUP_BYTES = 8 * 2**20
"""Of a document once it is unpacked, without its pictures."""
MAX_PAGES = 100

_OTHER_PROGRAMS = ".doc .dot .odt .pages .gdoc .wps .epub .htm .html .zip"
_SHEETS_AND_SLIDES = ".xls .xlsx .ods .numbers .ppt .pptx .odp .key"
_MEDIA = {"image": "a picture", "audio": "a recording", "video": "a video"}
_NEWER_MEDIA = {".heic": "image", ".webp": "image", ".mkv": "video"} | dict.fromkeys(
    (".flac", ".m4a", ".ogg", ".opus"), "audio"
)
_SAVE_AS = "Save the passage as .docx, .rtf, .pdf or .txt, or paste it in."


def refuse_unless_text(name: str) -> None:
    suffix = PurePath(name).suffix.lower()
    kind = _NEWER_MEDIA.get(suffix) or mimetypes.types_map.get(suffix, "").partition("/")[0]
    if kind in _MEDIA:
        raise TonelarkError("bad_text", f"{name} is {_MEDIA[kind]}, not text. {_SAVE_AS}")
    if suffix in f"{_OTHER_PROGRAMS} {_SHEETS_AND_SLIDES}".split():
        raise TonelarkError("bad_text", f"{name}: {suffix} files cannot be read. {_SAVE_AS}")


def document_text(data: bytes, name: str) -> str:
    refuse_unless_text(name)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise TonelarkError("limit", f"{name} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")
    # Some editors save RTF under any name, and its markup would be scored as words.
    suffix = ".rtf" if data.startswith(rb"{\rtf") else PurePath(name).suffix.lower()
    reader = {".docx": _docx, ".rtf": _rtf, ".pdf": _pdf}.get(suffix)
    if reader is None:
        if re.match(rb"%PDF|PK\x03\x04|RIFF|OggS|fLaC|\x89PNG|\xff\xd8\xff|\xd0\xcf\x11", data):
            raise TonelarkError("bad_text", f"{name} is not plain text. {_SAVE_AS}")
        return decode(data, name)
    try:
        # `decode` tidies it as it would a plain file.
        return decode(reader(data, name).encode("utf-8-sig", "ignore"), name)
    except TonelarkError:
        raise
    except Exception as error:  # These libraries raise any error at all for a damaged file.
        raise TonelarkError(
            "bad_text", f"{name} is damaged, has a password, or is not a {suffix} file. {_SAVE_AS}"
        ) from error


def _check_size(markup_bytes: int, name: str, limit: int = MAX_MARKUP_BYTES) -> None:
    if markup_bytes > limit:
        raise TonelarkError(
            "limit",
            f"{name} unpacks to more than the limit of {limit >> 20} MiB. "
            "Put the passage in a file of its own.",
        )


def _docx(data: bytes, name: str) -> str:
    import docx

    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _check_size(sum(part.file_size for part in parts), name, 4 * MAX_DOCUMENT_BYTES)
    _check_size(sum(part.file_size for part in parts if "/media/" not in part.filename), name)
    return "\n".join(_docx_lines(docx.Document(io.BytesIO(data)).element.body))


def _docx_lines(element: Any) -> Iterator[str]:
    """`Paragraph.text` would leave out text boxes, content controls and tracked insertions."""
    for child in element:
        tag = str(child.tag).rpartition("}")[2]
        if tag == "tr":
            yield "\t".join("\n".join(_docx_lines(cell)) for cell in child).strip()
        elif tag == "p":
            runs = child.xpath("(.|*[not(self::w:del or self::w:moveFrom)]|*/w:sdtContent)/w:r")
            text = "".join(run.text for run in runs)
            is_heading = re.match("Title|Subtitle|Heading", child.style or "")
            yield NOT_SCORED + " ".join(text.split()) if is_heading and text.strip() else text
            yield from _docx_lines(child)
        elif tag != "Fallback":  # A second copy of a text box, for older programs.
            yield from _docx_lines(child)


def _rtf(data: bytes, name: str) -> str:
    from striprtf.striprtf import rtf_to_text

    if not data.startswith(rb"{\rtf") or not data.rstrip(b"\0 \r\n").endswith(b"}"):
        raise ValueError("not a whole RTF file")
    # Pictures are runs of hexadecimal digits, which the library would step through one by one.
    markup = re.sub(r"[0-9a-f]{64,}\s*", " ", data.decode("cp1252", "replace"))
    _check_size(len(markup), name, MAX_MARKUP_BYTES // 4)
    text: str = rtf_to_text(markup)  # type: ignore[no-untyped-call]
    return re.sub(r"\|$", "", text, flags=re.MULTILINE).replace("|", "\t")  # Cells of a table.


def _pdf(data: bytes, name: str) -> str:
    from pypdf import PdfReader

    pages = PdfReader(io.BytesIO(data)).pages
    if len(pages) > MAX_PAGES:
        raise TonelarkError("limit", f"{name} is over the limit of {MAX_PAGES} pages.")
    texts, markup_bytes = [], 0
    for page in pages:
        contents = page.get_contents()
        markup_bytes += 0 if contents is None else len(contents.get_data())
        _check_size(markup_bytes, name, MAX_MARKUP_BYTES // 4)
        texts.append(page.extract_text().strip())
    if not any(map(str.isalpha, "".join(texts))):
        raise TonelarkError(
            "bad_text", f"{name} has no text: it may be a scan. Type or paste the passage instead."
        )
    ligature = re.compile("[\ufb00-\ufb06]")
    return ligature.sub(lambda each: unicodedata.normalize("NFKC", each[0]), "\n".join(texts))

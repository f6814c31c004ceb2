"""Rebuilds the shipped English dictionary: `python -m training.dictionary CMUDICT`.

CMUDICT is a folder with the CMU Pronouncing Dictionary's `cmudict.dict` and `LICENSE`.
"""

import shutil
from pathlib import Path

import numpy as np
import typer

from tonelark.languages.english.dictionary import FIRST_CODE, FOLDER_NAME
from tonelark_models.storage import SHIPPED, save_model


def main(cmudict: Path, out: Path = SHIPPED / FOLDER_NAME) -> None:
    lines = (cmudict / "cmudict.dict").read_text("utf-8").splitlines()
    split = (line.partition("#")[0].split() for line in lines)
    # The sort is stable, so `read(2)` stays after `read`.
    entries = sorted(((word.partition("(")[0], said) for word, *said in split), key=lambda e: e[0])
    phones = sorted({phone for _, said in entries for phone in said})
    codes = {phone: chr(code) for code, phone in enumerate(phones, FIRST_CODE)}
    packed = "".join(f"{word} {''.join(codes[each] for each in said)}\n" for word, said in entries)
    arrays = {"lines": np.frombuffer(packed.encode(), np.uint8)}
    save_model(out, "dictionary", {"phones": phones}, arrays)
    shutil.copyfile(cmudict / "LICENSE", out / "LICENSE.txt")


if __name__ == "__main__":
    typer.run(main)

"""Rebuilds the nuclei network and the reading model, and prints the figures of their cards."""

import argparse
from pathlib import Path

from tonelark.learn.scoring import markdown_table
from tonelark_models.storage import SHIPPED
from training.reading import nuclei, report, skill
from training.reading.align import alignments
from training.reading.sessions import Material

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("work", type=Path, help="a folder for the cached alignments")
parser.add_argument("--only", choices=["nuclei", "skill", "scores"])
arguments = parser.parse_args()

arguments.work.mkdir(parents=True, exist_ok=True)
aligned = alignments(arguments.corpora, arguments.work / "alignments.json")
material = Material(arguments.corpora, aligned)
if arguments.only in (None, "nuclei"):
    nuclei.train(arguments.corpora, aligned, SHIPPED / "nuclei")
if arguments.only != "nuclei":
    lessons = skill.gather(material)
    if arguments.only != "scores":
        skill.fit(lessons).save(SHIPPED / "reading")
    for title, rows in report.tables(material, lessons):
        print(f"\n{title}\n\n{markdown_table(rows)}", flush=True)

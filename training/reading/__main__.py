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
parser.add_argument("work", type=Path, help="a folder for caches and checkpoints")
parser.add_argument("--only", choices=["nuclei", "skill", "scores"])
arguments = parser.parse_args()
corpora, work = arguments.corpora, arguments.work

work.mkdir(parents=True, exist_ok=True)
aligned = alignments(corpora, work / "alignments.json")
if arguments.only in (None, "nuclei"):
    nuclei.train(corpora, aligned, work, SHIPPED / "nuclei")
if arguments.only in (None, "skill"):
    skill.fit(skill.gather(corpora, aligned, work)).save(SHIPPED / "reading")
if arguments.only in (None, "scores"):
    lessons = skill.gather(corpora, aligned, work)
    for title, rows in report.tables(Material(corpora, aligned, "test"), lessons):
        print(f"\n{title}\n\n{markdown_table(rows)}", flush=True)

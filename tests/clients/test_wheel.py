"""The wheel, with the checkout out of its reach."""

import os
import re
import site
import subprocess
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from tonelark_clients.dashboard import FOLDER

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_runs_the_demo_by_its_own_entry_point(installed, tmp_path):
    (distribution,) = distributions(path=[str(installed)])
    script = distribution.entry_points["tonelark"]
    code = f"from {script.module} import {script.attr} as main; main()"
    # -S skips the .pth file through which an editable install finds the checkout.
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", code, "demo", "--fast", "--port=0"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(installed), *site.getsitepackages()])},
        encoding="utf-8",
    )
    assert "16 tokens" in output
    assert "8 sentences" in output


def test_the_wheel_holds_the_dashboard_and_every_shipped_model(installed):
    dashboard = installed / FOLDER.relative_to(CHECKOUT / "clients")
    assets = re.findall(r"assets/[^\"']+", (dashboard / "index.html").read_text(encoding="utf-8"))
    assert assets and all((dashboard / asset).is_file() for asset in assets)

    def models(root):
        return {path.relative_to(root) for path in root.glob("tonelark_models/shipped/**/*.*")}

    assert models(installed) == models(CHECKOUT / "models") != set()

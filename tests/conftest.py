import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Every module in support/ may define fixtures.
pytest_plugins = [
    f"support.{path.stem}" for path in sorted((Path(__file__).parent / "support").glob("[!_]*.py"))
]

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the corpora are not in ../shared")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI has every part, so nothing may be skipped: {report.longrepr}"
    return report

"""The web app, as built from clients/dashboard/."""

from pathlib import Path

FOLDER = Path(__file__).parent / "app"

import runpy
from pathlib import Path

DASHBOARD = Path(__file__).parents[2] / "clients" / "dashboard"


def test_the_dashboards_types_were_generated_from_todays_events_and_routes():
    digest = runpy.run_path(str(DASHBOARD / "schemas.py"))["combined"]()["description"]
    written = (DASHBOARD / "src" / "server" / "schema.ts").read_text()
    assert digest in written, "Run `npm run types` in clients/dashboard."

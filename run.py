"""Sets up a virtual environment from the lock file, then runs Tonelark or its checks.

python run.py demo          any `tonelark` command
python run.py test [ARGS]   the tests; ARGS go to pytest
python run.py lint          ruff, strict mypy and the direction of imports
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINTERS = ["ruff check", "ruff format --check", "mypy", "lint-imports"]


def install(lock: str) -> None:
    """Bring the environment up to date with a lock file, unless it already is."""
    wanted = (ROOT / lock).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing {lock} into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "-r", ROOT / lock, "-e", ROOT], check=True, stdout=sys.stderr)
    stamp.touch()


def call(program: str, *arguments: str, cwd: Path | None = None) -> int:
    with subprocess.Popen([PROGRAMS / program, *arguments], cwd=cwd) as process:
        # The terminal sends Ctrl-C to the child too, which needs time to end its streams.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return process.returncode


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("Tonelark needs Python 3.11 or newer.")
    command = arguments[0] if arguments else "--help"
    install("requirements-test.lock" if command in ("test", "lint") else "requirements.lock")
    if command == "test":
        return call("pytest", *(arguments[1:] or ["--numprocesses", "2"]), cwd=ROOT)
    if command == "lint":
        return max(abs(call(*linter.split(), cwd=ROOT)) for linter in LINTERS)
    return call("tonelark", command, *arguments[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

#!/bin/sh
# Fails unless the lock files install with no compiler on 64-bit Raspberry Pi OS and on Macs.
# It needs uv, and asks the package index.
set -eu
cd "$(dirname "$0")/.."

check() {
    for python in 3.11 3.13; do
        # docopt and srt publish only source, but each is plain Python.
        uv pip compile "$@" --python-version "$python" --quiet \
            --only-binary :all: --no-binary docopt --no-binary srt >/dev/null
        echo "Python $python, $*: nothing needs a compiler."
    done
}

check pyproject.toml --extra postgres -c requirements.lock --python-platform aarch64-manylinux_2_36
MACOSX_DEPLOYMENT_TARGET=13.0 check requirements-test.lock --python-platform x86_64-apple-darwin
MACOSX_DEPLOYMENT_TARGET=14.0 check requirements-test.lock --python-platform aarch64-apple-darwin

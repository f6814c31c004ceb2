#!/bin/sh
# Fails unless every runtime dependency installs on 64-bit Raspberry Pi OS with no compiler.
# It needs uv, and asks the package index.
set -eu
cd "$(dirname "$0")/.."

# docopt and srt publish only source, but each is plain Python.
for python in 3.11 3.13; do
    uv pip compile pyproject.toml --extra postgres --constraints requirements.lock --quiet \
        --python-version "$python" --python-platform aarch64-manylinux_2_36 \
        --only-binary :all: --no-binary docopt --no-binary srt >/dev/null
    echo "Python $python on aarch64: nothing needs a compiler."
done

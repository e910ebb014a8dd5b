#!/bin/sh
# clean.sh PYTHON PACKAGE PYTEST
# Installs PACKAGE (a wheel, an sdist or a git URL), without extras, into a new environment outside the
# checkout, and has PYTEST run the main job there.
set -eu
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT
"$1" -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check "$2"
"$3" tests/install/test_main_job.py --scripts="$environment/bin"

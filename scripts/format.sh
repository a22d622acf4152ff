#!/bin/bash
# Rewrites every C, C++ and Python file in the project's style.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/sources.sh

c_sources_and_headers | xargs clang-format -i
python_sources | xargs /usr/bin/python3 -m black --quiet

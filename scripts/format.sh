#!/bin/bash
# Rewrites every C, C++, Python and web file in the project's style, or those that $FILES names.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/sources.sh

c_sources_and_headers | xargs -r clang-format -i
python_sources | xargs -r /usr/bin/python3 -m black --quiet
web_sources | xargs -r node_modules/.bin/prettier --write --log-level=warn

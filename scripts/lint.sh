#!/bin/bash
# Usage: lint.sh [CHECK[,CHECK]...]
# Runs the static checks, all of them by default, and goes on after one that fails. $FILES narrows
# them to the files and folders that it names, and $LINT_WITHOUT names one to leave out.
set -uo pipefail
cd -P "$(dirname "$0")/.." || exit
source scripts/sources.sh

readonly PYTHON=/usr/bin/python3
readonly CHECKS=format,layers,black,flake8,mypy,shellcheck,prettier,eslint,tsc,programs,gcc,tidy

check_format() {
    c_sources_and_headers | xargs -r clang-format --dry-run --Werror
}

check_layers() {
    "$PYTHON" scripts/check_layers.py
}

check_black() {
    python_sources | xargs -r "$PYTHON" -m black --check
}

check_flake8() {
    python_sources | xargs -r "$PYTHON" -m flake8
}

check_mypy() {
    python_sources | sed '/^tests\//d' | xargs -r "$PYTHON" -m mypy
}

check_shellcheck() {
    shell_sources | xargs -r shellcheck
}

check_prettier() {
    web_sources | xargs -r node_modules/.bin/prettier --check --log-level=warn
}

check_eslint() {
    web_scripts | xargs -r node_modules/.bin/eslint --max-warnings=0
}

# Types cross files, so it is all of the page or none.
check_tsc() {
    [[ -z $(web_scripts) ]] || node_modules/.bin/tsc
}

prepare() {
    cmake --preset "strict-$1" --log-level=WARNING >/dev/null
}

# The objects that a build makes from the chosen sources.
objects_in() {
    c_sources | sed "s|^|$PWD/|" | xargs -r -n1 ninja -C "$1" -t query 2>/dev/null |
        grep -oE '[^ ]+\.o$'
}

check_gcc() {
    local build=build-strict-gcc objects=()
    prepare gcc || return
    if [[ -n ${FILES:-} ]]; then
        mapfile -t objects < <(objects_in "$build")
        ((${#objects[@]} > 0)) || return 0
    fi
    ninja -C "$build" -k 0 "${objects[@]}"
}

# CMake does not build the examples and workloads, so they get its warnings here.
check_programs() {
    local compiler
    for compiler in gcc clang; do
        c_sources | sed -nE '\,^(examples|bench/workloads)/[^/]*\.c$,p' | xargs -r "$compiler" -Iinclude \
            -fsyntax-only -Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2 -Werror || return
    done
}

# Programs that tests and benchmarks compile for themselves are not in the compile database.
tidy_file() {
    local database=build-strict-clang flags output
    if grep -qF "\"$PWD/$1\"" "$database/compile_commands.json"; then
        flags=(-p "$database")
    elif [[ $1 == *.c ]]; then
        flags=(-- -std=gnu17 -D_GNU_SOURCE= -Iinclude)
    else
        flags=(-- -std=gnu++17 -fsized-deallocation -Iinclude)
    fi
    # Held back until the end, so that parallel runs do not mix their lines.
    output=$(clang-tidy --quiet "$1" "${flags[@]}" 2>&1) && return
    echo "$output"
    return 1
}

# This reports clang's own warnings too.
check_tidy() {
    prepare clang || return
    export -f tidy_file
    c_sources | xargs -r --max-procs="$(nproc)" --max-args=1 bash -c 'tidy_file "$@"' tidy
}

IFS=, read -ra checks <<<"${1:-$CHECKS}"
failed=()
for check in "${checks[@]}"; do
    if [[ ,$CHECKS, != *,$check,* ]]; then
        echo "No check is named '$check'. Choose from $CHECKS." >&2
        exit 2
    fi
    [[ $check != "${LINT_WITHOUT:-}" ]] || continue
    echo "== $check"
    "check_$check" || failed+=("$check")
done

if ((${#failed[@]} > 0)); then
    echo "Failed checks: ${failed[*]}" >&2
    exit 1
fi

#!/bin/bash
# Usage: sanitize.sh EXAMPLE|--build-only [PRESET[,PRESET]...]
# For each sanitizer preset: builds, runs the unit tests, then has the sanitized sonde record the
# example program and report on it.
set -euo pipefail
example=
[[ $1 == --build-only ]] || example=$(realpath "$1")
IFS=, read -ra presets <<<"${2:-asan-ubsan,tsan}"
cd "$(dirname "$0")/.."

readonly EXAMPLE_SECONDS=1.2 # long enough for more than one chunk of trace
# Slow under ThreadSanitizer, and with no second thread for it to check.
readonly SINGLE_THREADED='^(model_(heap|leaks)|symbols_(debug_file|dwarf)|unwind_oracle)$'

export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=halt_on_error=1
# GLib's own slab allocator would hide its blocks from the sanitizers.
export G_SLICE=always-malloc

# GCC 12's runtimes crash at random on kernels that randomize addresses by more than 28 bits.
run=(setarch --addr-no-randomize)
"${run[@]}" true 2>/dev/null || run=()

report() {
    "${run[@]}" "$build/sonde" "$@" -o "$build/report.out" "$trace"
}

record_and_report() {
    local verb measure trace=$build/$1.sonde
    echo "== $build: --heap=$1"
    "${run[@]}" "$build/sonde" record --quiet --heap="$1" -o "$trace" --stats-interval 300ms \
        --stats-opts memory,heap,top --stats-output stdout -- "$example" "$EXAMPLE_SECONDS" >/dev/null
    for verb in info summary top tree traces tags leaks allocs waits memory stats; do
        report "$verb"
        report "$verb" --json
    done
    for measure in cpu wall alloc_space inuse_space peak_space; do
        report folded --sample_index="$measure"
        if [[ ! -s $build/report.out ]]; then
            echo "$trace holds no $measure" >&2
            return 1
        fi
        report proto --sample_index="$measure"
    done
    mv "$build/report.out" "$build/peak.pb.gz"
    "${run[@]}" "$build/sonde" tree -o "$build/report.out" --diff-base "$build/peak.pb.gz" \
        "$build/peak.pb.gz" "$build/peak.pb.gz"
    for verb in dot callgrind; do
        report "$verb"
        report "$verb" --call-tree
    done
    for verb in list disasm weblist; do
        report "$verb" '^worker_run$'
    done
}

for preset in "${presets[@]}"; do
    build=build-$preset
    echo "== $build"
    cmake --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build "$build"
    [[ -n $example ]] || continue

    choice=()
    [[ $preset != tsan ]] || choice=(--exclude-regex "$SINGLE_THREADED")
    "${run[@]}" ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure \
        --no-tests=error "${choice[@]}"
    record_and_report sampled
    record_and_report exact
done

#!/bin/bash
# Usage: fuzz.sh short|SECONDS [TARGET[,TARGET]...]
# Runs the targets of tests/fuzz, as many at once as there are processors, or $JOBS.
# `short` replays the seeds and old findings, and then a fixed series of changed seeds.
# A number lets coverage guide each target for that long, and keeps its corpus for the next time.
set -euo pipefail
cd "$(dirname "$0")/.."

export LENGTH=$1 BUILD=$PWD/build-asan-ubsan
export WORK=$BUILD/fuzzing
export UBSAN_OPTIONS=print_stacktrace=1 G_SLICE=always-malloc
# The default of 256 MB costs more in page faults than the targets themselves do.
export ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=8:handle_abort=1:handle_sigill=1

# See sanitize.sh for setarch.
fuzz() {
    local target=$1 run=(setarch --addr-no-randomize)
    shift
    "${run[@]}" true 2>/dev/null || run=()
    "${run[@]}" "$BUILD/fuzz" --target="$target" -artifact_prefix="$WORK/$target-" -max_len=4096 \
        -entropic=0 -malloc_limit_mb=512 -print_final_stats=1 "$@" >>"$WORK/$target.log" 2>&1
}

run_target() {
    local target=$1 seeds=$WORK/seeds/$1 corpus=$WORK/corpus/$1 log=$WORK/$1.log
    : >"$log"
    if [[ $LENGTH == short ]]; then
        fuzz "$target" --every-report "$seeds"/* tests/fuzz/findings/"$target"-* &&
            fuzz "$target" --blind="$seeds" -seed=1 -runs=1000 -timeout=120
    else
        mkdir -p "$corpus"
        fuzz "$target" -max_total_time="$LENGTH" -timeout=30 -dict=tests/fuzz/text.dict \
            "$corpus" "$seeds"
    fi || {
        tail -n 60 "$log"
        echo "$target failed: see $log"
        return 1
    }
    echo "$target: $(grep DONE "$log")"
}

/usr/bin/python3 -B tests/fuzz/make_seeds.py "$WORK/seeds"
export -f fuzz run_target
tr , '\n' <<<"${2:-$("$BUILD/fuzz")}" |
    xargs --max-procs="${JOBS:-$(nproc)}" -I{} bash -O nullglob -c 'run_target {}'

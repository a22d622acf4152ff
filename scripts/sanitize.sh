#!/bin/bash
# Usage: sanitize.sh EXAMPLE|--build-only [PRESET[,PRESET]...]
# For each sanitizer preset: builds, runs the unit tests, then has the sanitized sonde record the
# example program, report on it and serve it. asan-ubsan also runs the fuzz targets briefly.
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

# The runtimes of GCC 12 and clang 14 crash at random on kernels that randomize addresses by more than 28 bits.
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
    report flame
    report flame --inverted --json
    report html
    report chrome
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

# Starts sonde on a free port, and waits until it has said which.
start_server() {
    local line
    echo "== $build: $1 --listen"
    coproc SERVER { exec "${run[@]}" "$build/sonde" "$1" --listen 127.0.0.1:0 "${@:2}" 2>&1; }
    server=$SERVER_PID
    exec {from_server}<&"${SERVER[0]}" {to_server}>&"${SERVER[1]}"
    while read -r -u "$from_server" line && [[ ! $line =~ ^http://127.0.0.1:([0-9]+) ]]; do
        echo "$line"
    done
    port=${BASH_REMATCH[1]}
}

get() {
    local path socket
    for path; do
        exec {socket}<>"/dev/tcp/127.0.0.1/$port"
        printf 'GET /%s HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n' \
            "$path" "$SONDE_TOKEN" >&"$socket"
        cat <&"$socket" >"$build/report.out"
        exec {socket}>&-
        if [[ $(head -n 1 "$build/report.out") != *' 200 '* ]]; then
            echo "GET /$path failed: $(cat "$build/report.out")" >&2
            return 1
        fi
    done
}

ask_as_the_page_does() {
    get '' api/status 'api/timeline?width=300' api/flame api/table api/calltree api/summary \
        'api/batch?q=leaks&q=waits&q=top%3Fsample_index%3Dinuse_space'
}

# The live server is a process of its own, whose findings show only in what it prints.
await_server() {
    local said
    exec {to_server}>&-
    said=$(cat <&"$from_server")
    exec {from_server}<&-
    wait "$server" && server= && [[ $said != *Sanitizer* ]] && return
    echo "$said" >&2
    return 1
}

serve() {
    start_server web --no-browser "$build/sampled.sonde"
    ask_as_the_page_does
    get 'api/source?pattern=worker_run' trace
    kill "$server"
    await_server

    # shellcheck disable=SC2016 # the recorded shell expands it, and then waits for our line
    start_server record --quiet -o "$build/live.sonde" -- sh -c '"$0" 0.3; read -r _' "$example"
    get 'debug/pprof/profile?seconds=1' debug/pprof/{heap,block} metrics
    ask_as_the_page_does
    trace=http://127.0.0.1:$port report summary
    echo >&"$to_server"
    await_server
}

export SONDE_TOKEN=$SRANDOM$SRANDOM$SRANDOM
server=
trap '[[ -z $server ]] || { kill "$server" || true; exec {to_server}>&-; cat <&"$from_server"; }' EXIT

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
    [[ $preset == tsan ]] || serve
    [[ $preset != asan-ubsan ]] || scripts/fuzz.sh short
done

# shellcheck shell=bash
# Lists the project's files by language, one a line. Sourced from the top of the checkout.
# $FILES narrows the lists to the files and folders that it names.

read -rd '' -a roots <<<"${FILES:-}" || true
for root in "${roots[@]}"; do
    if [[ ! -e $root ]]; then
        echo "FILES names '$root', which does not exist." >&2
        exit 2
    fi
done

sources_matching() {
    local root everything=(.ci bench bindings examples include packaging scripts src tests web)
    for root in "${roots[@]:-${everything[@]}}"; do
        [[ ! -e $root ]] || find "$(realpath --relative-to=. "$root")" \
            -type f -regextype posix-extended -regex "$1"
    done | sort -u
}

sources_named() {
    sources_matching ".*\.($1)"
}

c_sources() {
    sources_named 'c|cc|cpp'
}

c_sources_and_headers() {
    sources_named 'c|cc|cpp|h|hpp'
}

python_sources() {
    sources_named py
}

web_scripts() {
    sources_matching 'web/.*\.js'
}

web_sources() {
    sources_matching 'web/.*\.(js|css|html)'
}

shell_sources() {
    sources_matching '.*\.(sh|bash)|\.ci/run'
}

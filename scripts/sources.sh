# shellcheck shell=bash
# Lists the project's files by language, one a line. Sourced from the top of the checkout.

sources_named() {
    local folder
    for folder in bench examples include scripts src tests; do
        [[ ! -d $folder ]] || find "$folder" -type f -regextype posix-extended -regex ".*\.($1)"
    done | sort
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

shell_sources() {
    sources_named sh
    echo .ci/run
}

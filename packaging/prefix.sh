#!/bin/bash
# Usage: prefix.sh install BUILD | prefix.sh uninstall
# Puts a build under $DESTDIR$PREFIX, or takes it away. A list of the files stays with them, so
# uninstalling needs no build, and removes what that version installed.
set -euo pipefail
umask 022

readonly LIST=lib/sonde/installed-files

# Not every shell expands the tilde in PREFIX=~/x.
absolute() {
    local path=$1
    [[ $path/ != \~/* ]] || path=$HOME${path:1}
    realpath --canonicalize-missing --no-symlinks -- "$path"
}

prefix=$(absolute "${PREFIX:?must name a folder}")
export DESTDIR=${DESTDIR:+$(absolute "$DESTDIR")}
root=$DESTDIR${prefix%/}

remove_listed() {
    local file folder
    while IFS= read -r file; do
        rm -f -- "$root/$file"
    done <"$root/$LIST"
    rm -- "$root/$LIST"
    # Folders that other programs share are left, even if empty.
    for folder in lib/sonde lib/cmake/sonde share/doc/sonde; do
        [[ ! -d $root/$folder ]] || find "$root/$folder" -type d -empty -delete
    done
}

install_build() {
    local manifest=$1/install_manifest.txt file
    if ! mkdir -p -- "$root/lib/sonde" || [[ ! -w $root/lib/sonde ]]; then
        echo "Cannot write to $root. Use sudo, or a prefix of your own: PREFIX=~/.local" >&2
        exit 1
    fi
    [[ ! -e $root/$LIST ]] || remove_listed
    cmake --install "$1" --prefix "$prefix" >/dev/null
    while IFS= read -r file || [[ -n $file ]]; do
        echo "${file#"${prefix%/}"/}"
    done <"$manifest" >"$root/$LIST"
    # After sudo it would be root's, and in the way of the next installation.
    rm -f -- "$manifest"
    echo "Installed $root/bin/sonde"
}

if [[ $1 == install ]]; then
    install_build "$2"
elif [[ -e $root/$LIST ]]; then
    remove_listed
    echo "Removed Sonde from $root"
else
    echo "make install has put nothing in $root. Give the PREFIX and DESTDIR that it had." >&2
    exit 1
fi

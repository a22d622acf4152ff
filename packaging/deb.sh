#!/bin/bash
# Usage: deb.sh BUILD FOLDER
# Makes FOLDER/sonde_VERSION_ARCHITECTURE.deb of a finished build. It needs no root.
set -euo pipefail
shopt -s inherit_errexit
umask 022

build=$(realpath -- "$1")
mkdir -p -- "$2"
folder=$(realpath -- "$2")
packaging=$(dirname "$(realpath -- "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The layout that dpkg-shlibdeps expects.
root=$work/debian/sonde

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

version=$(cached CMAKE_PROJECT_VERSION)
architecture=$(dpkg --print-architecture)
# The maintainer of a package that is built here is whoever builds it.
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"

lay_out() {
    DESTDIR=$root PREFIX=/usr "$packaging/prefix.sh" install "$build" >/dev/null
    cd "$root/usr"
    rm lib/sonde/installed-files
    mv share/zsh/site-functions share/zsh/vendor-completions
    # The loader looks in /usr/lib by itself.
    sed -i 's/ -Wl,-rpath,[^ ]*//' lib/pkgconfig/sonde.pc
    gzip -9n share/man/man*/*
    strip --remove-section=.comment bin/sonde
    # The libraries keep their symbols, because their functions appear in profiles.
    find lib -type f -name '*.so*' -exec strip --strip-debug --remove-section=.comment {} +
    install -D -m 644 "$packaging/lintian-overrides" share/lintian/overrides/sonde
}

linked_dependencies() {
    cd "$work"
    printf 'Source: sonde\n\nPackage: sonde\nArchitecture: any\n' >debian/control
    find debian/sonde/usr/{bin,lib} -type f \( -name sonde -o -name '*.so*' \) \
        -exec dpkg-shlibdeps -O --warnings=0 -xsonde {} + | sed -n 's/^shlibs:Depends=//p'
}

# dpkg-shlibdeps cannot see what is loaded with dlopen. This asks for the release that we built with.
loaded_dependency() {
    local owner
    owner=$(dpkg-query --search "$(realpath -- "$(cached "$1")")")
    dpkg-query --show --showformat='${Package} (>= ${source:Upstream-Version})' "${owner%%: *}"
}

describe() {
    local linked curl microhttpd
    mkdir "$root/DEBIAN"
    echo "libsonde 1 sonde (>= $version)" >"$root/DEBIAN/shlibs"
    echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
    linked=$(linked_dependencies)
    curl=$(loaded_dependency pkgcfg_lib_CURL_curl)
    microhttpd=$(loaded_dependency pkgcfg_lib_MICROHTTPD_microhttpd)

    cd "$root"
    find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
    cat - "$packaging/control" >DEBIAN/control <<END
Package: sonde
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size usr | cut -f1)
Depends: $linked, $curl, $microhttpd
END
}

lay_out
describe
package=$folder/sonde_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Made $package"

#!/bin/bash
# Usage: install-packages.sh GROUP...
# Installs the missing Debian packages of these groups of packages.txt. When none is missing it
# prints nothing and needs neither root nor the network.
set -euo pipefail

readonly POLICY=/usr/sbin/policy-rc.d
list=$(dirname "$0")/packages.txt
missing=()
services=()
as_root=()

group_lines() {
    if ! grep -qxF "[$1]" "$list"; then
        echo "$list has no group '$1'" >&2
        return 2
    fi
    awk -v header="[$1]" '/^\[/ { inside = $0 == header; next } inside && /^[^#]/' "$list"
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

find_missing() {
    local package keyword argument
    while read -r package keyword argument; do
        if is_installed "$package"; then
            continue
        elif [[ $keyword == unless ]] && command -v "$argument" >/dev/null; then
            continue
        elif [[ $keyword == service ]]; then
            services+=("$argument")
        fi
        missing+=("$package")
    done
}

become_root() {
    ((EUID == 0)) && return
    as_root=(sudo)
    command -v sudo >/dev/null && sudo true
}

# Debian starts a server as soon as it is installed, unless a policy script forbids it. An
# administrator's own policy is left alone.
forbid_service_starts() {
    [[ -e $POLICY || -L $POLICY ]] && return
    trap '"${as_root[@]}" rm -f "$POLICY"' EXIT
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" tee "$POLICY" >/dev/null
    "${as_root[@]}" chmod 755 "$POLICY"
}

apt_get() {
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get --quiet --yes -o DPkg::Lock::Timeout=300 "$@"
}

install_missing() {
    local service
    ((${#services[@]} == 0)) || forbid_service_starts
    apt_get update || echo "Could not refresh the package lists; trying the ones at hand." >&2
    apt_get install --no-install-recommends "${missing[@]}" || return
    for service in "${services[@]}"; do
        "${as_root[@]}" /usr/sbin/update-rc.d "$service" disable ||
            echo "Could not disable $service: it may start at the next boot." >&2
    done
}

wanted=$(for group in "$@"; do group_lines "$group" || exit; done | sort -u)
if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: assuming that the equivalents of $list ($*) are installed." >&2
    exit 0
fi
[[ -z $wanted ]] || find_missing <<<"$wanted"
((${#missing[@]} > 0)) || exit 0

echo "Installing missing packages: ${missing[*]}"
if ! { become_root && install_missing; }; then
    echo "Could not install them. Run this as root, then try again:" >&2
    echo "    apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 1
fi

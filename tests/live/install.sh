#!/usr/bin/env bash
# The proofs of installing that are too slow for CI, or need root or the network. docs/installing.md describes each.
#
# Usage: tests/live/install.sh clone | current | package FILE.deb | bootstrap | suite
#
# They test what is committed. HOLDFAST_ROOT may name an untouched debootstrap root, which is copied in place of
# making a new one. HOLDFAST_SUITE chooses the release of a new one; the default is this machine's.
set -euo pipefail

source_folder=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$source_folder/scripts/lib/common.sh"

FIX=tests/e2e/test_fix.py::test_a_headless_run_fixes_a_failing_test

umask 022
scratch=$(mktemp -d "${HOLDFAST_TEST_FOLDER:-/var/tmp}/holdfast-install.XXXXXX")
trap 'rm -rf --one-file-system "$scratch"' EXIT
chmod 755 "$scratch"
root=$scratch/root

# Takes CMake's options, then pytest's arguments in `tests`. scripts/e2e installs the build outside the clone.
build_and_test() {
    git clone -q "file://$source_folder" "$scratch/clone"
    cd "$scratch/clone"
    cmake -S . -B build/dev -G Ninja -DHOLDFAST_WERROR=ON -DBUILD_TESTING=OFF "$@"
    cmake --build build/dev --parallel "$(processor_count)"
    CI=true scripts/e2e "${tests[@]}"
}

prove_clone() {
    tests=("$FIX")
    build_and_test -DCMAKE_C_COMPILER=clang
}

prove_current() {
    local libraries=$scratch/libraries
    micromamba create --yes --quiet --prefix "$libraries" --override-channels --channel conda-forge libgit2 mbedtls
    chmod -R a+rX "$libraries"
    tests=("$FIX" tests/e2e/test_audit.py tests/e2e/test_git_reader.py tests/e2e/test_seals.py tests/e2e/test_review.py)
    build_and_test -DCMAKE_PREFIX_PATH="$libraries" -DCMAKE_INSTALL_RPATH="$libraries/lib"
    ldd build/dev/bin/holdfast build/dev/libexec/holdfast/holdfast-git >"$scratch/linked"
    grep -F "=> $libraries/lib/libgit2" "$scratch/linked" || die "the system's libgit2 was used"
    grep -E "=> $libraries/lib/lib(tfpsa|mbed)crypto" "$scratch/linked" || die "the system's mbedTLS was used"
}

make_root() {
    [ "$(id -u)" = 0 ] || die "this proof needs root"
    if [ -n "${HOLDFAST_ROOT:-}" ]; then
        cp -a "$HOLDFAST_ROOT" "$root"
    else
        debootstrap --variant=minbase "${HOLDFAST_SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}" "$root"
    fi
    # An installer writes this file, and debootstrap does not.
    [ -e "$root/etc/hosts" ] || printf '127.0.0.1 localhost\n::1 localhost\n' >"$root/etc/hosts"
    git clone -q "file://$source_folder" "$root/holdfast"
    inside useradd --create-home tester
}

# The kernel refuses user namespaces after chroot, so this uses pivot_root, in a mount namespace that ends with it.
inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0" && cd "$0" && mkdir -p .old
        mount -t proc proc proc && mount --rbind /dev dev
        pivot_root . .old && umount -l /.old
        exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"' "$root" "$@"
}

as_tester() {
    inside runuser -u tester -- "$@"
}

# Takes the program's prefix. Python and git are the test's own needs, so they come after the program has run alone.
run_and_fix() {
    as_tester sh -ec "mkdir ~/work && cd ~/work && $1/bin/holdfast exec -- touch made && test -f made"
    inside apt-get install -qq -y --no-install-recommends git python3-pytest >/dev/null
    as_tester env -C /holdfast CI=true HOLDFAST_PREFIX="$1" TMPDIR=/var/tmp python3 -m pytest -q -p no:cacheprovider "$FIX"
}

prove_package() {
    [ -f "${1:-}" ] || die "package needs the .deb that cpack made"
    make_root
    cp "$1" "$root/holdfast.deb"
    inside apt-get install -qq -y --no-install-recommends /holdfast.deb >/dev/null
    run_and_fix /usr
}

prove_bootstrap() {
    make_root
    inside env XDG_CACHE_HOME=/opt /holdfast/scripts/run --version
    run_and_fix "$(cd "$root" && echo opt/holdfast-run/* | sed 's|^|/|')"
}

prove_suite() {
    make_root
    # npm must trust whatever this machine's network needs it to.
    mkdir -p "$root/usr/local/share"
    cp -r /usr/local/share/ca-certificates "$root/usr/local/share"
    inside env NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt /holdfast/scripts/test
}

case ${1:-} in
clone | current | package | bootstrap | suite) "prove_$1" "${@:2}" ;;
*) die "choose one of clone, current, package FILE.deb, bootstrap and suite" ;;
esac
echo "$1: proved"

# shellcheck shell=bash
# Installs those rows of packages.txt whose probe fails. With nothing missing it needs no network and no sudo.

package_table=$(dirname "${BASH_SOURCE[0]}")/packages.txt

has_command() {
    command -v "$1" >/dev/null
}

probe() {
    local name=${1#*:}
    case $1 in
    command:*) has_command "$name" ;;
    library:*) pkg-config --exists "$name" ;;
    header:*) echo "#include <$name>" | cc -E -x c - ;;
    clang:*) echo "int main(void) { return 0; }" | clang -fsanitize="$name" -x c -o /dev/null - ;;
    python:*) python_with "$name" ;;
    *) false ;;
    esac >/dev/null 2>&1 </dev/null
}

package_manager() {
    local manager
    for manager in apt-get dnf pacman brew; do
        if has_command "$manager"; then
            echo "$manager"
            return
        fi
    done
}

# Prints, for a manager and a list of purposes, the packages that are missing; for an unknown manager, the probes.
missing_packages() {
    local purpose test apt dnf pacman brew names
    while read -r purpose test apt dnf pacman brew; do
        [[ -n $purpose && " $2 " == *" $purpose "* ]] || continue
        case $1 in
        apt-get) names=$apt ;;
        dnf) names=$dnf ;;
        pacman) names=$pacman ;;
        brew) names=$brew ;;
        *) names=$test ;;
        esac
        [ "$names" = - ] || (
            [ "$purpose" != test ] || use_testers_path
            probe "$test"
        ) || echo "${names//,/ }"
    done <"$package_table"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has_command sudo; then
        sudo "$@"
    else
        die "there is no sudo here, so run this as root and try again: $*"
    fi
}

run_manager() {
    local manager=$1
    shift
    case $manager in
    apt-get)
        # A second try with fresh lists, which a new machine lacks. One dead source must not stop the rest.
        set -- env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
            -o DPkg::Lock::Timeout=300 "$@"
        as_root "$@" || { as_root apt-get update -qq || true; as_root "$@"; }
        ;;
    dnf) as_root dnf install -q -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    brew) brew install "$@" ;;
    *) die "no known package manager (apt, dnf, pacman, brew); install these yourself: $*" ;;
    esac
}

# Homebrew keeps these out of the default search paths.
expose_homebrew() {
    local prefix
    prefix=$(brew --prefix)
    export PATH=$PATH:$prefix/opt/llvm/bin CPATH=$prefix/include${CPATH:+:$CPATH}
    export PKG_CONFIG_PATH=$prefix/opt/ncurses/lib/pkgconfig:$prefix/opt/curl/lib/pkgconfig:${PKG_CONFIG_PATH:-}
}

# Takes the purposes: "run", "test" or both. Leaves standard input and output alone, for they belong to the program.
install_packages() {
    local manager missing
    manager=$(package_manager)
    [ "$manager" != brew ] || expose_homebrew
    read -r -a missing <<<"$(missing_packages "$manager" "$*" | sort -u | tr '\n' ' ')"
    [ "${#missing[@]}" -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    run_manager "$manager" "${missing[@]}" </dev/null >&2 || die "could not install: ${missing[*]}"
}

# shellcheck shell=bash
# What the scripts share. They keep to bash 3.2, which is what macOS has.

die() {
    echo "$0: $*" >&2
    exit 1
}

processor_count() {
    nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# Root's own PATH may lead through folders that the unprivileged user who runs the tests cannot enter.
use_testers_path() {
    [ "$(id -u)" != 0 ] || PATH=/usr/local/bin:/usr/bin:/bin
}

# Prints a Python that has these modules. The system's comes first, since that is where packages put them.
python_with() {
    local python
    for python in /usr/bin/python3 python3; do
        if "$python" -c 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' \
            "$@" 2>/dev/null; then
            command -v "$python"
            return
        fi
    done
    return 1
}

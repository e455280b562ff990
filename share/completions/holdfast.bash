# shellcheck shell=bash
# Completion for bash. The program lists the candidates, so they cannot differ from what it accepts.

_holdfast() {
    local line=${COMP_LINE:0:COMP_POINT} words word
    # COMP_WORDS would split --flag=VALUE and HOST:PORT.
    read -r -a words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        COMPREPLY+=("${word#*=}")
    done < <(command holdfast --complete -- "${words[@]:1}" 2>/dev/null)
}

complete -o default -F _holdfast holdfast

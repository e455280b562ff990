# Completion for fish. The program lists the candidates, so they cannot differ from what it accepts.

function __holdfast_candidates
    set -l finished (commandline -opc)
    set -e finished[1]
    set -l typed (commandline -ct)
    command holdfast --complete -- $finished "$typed" 2>/dev/null
end

complete -c holdfast -n '__holdfast_candidates | string length -q' -f -a '(__holdfast_candidates)'

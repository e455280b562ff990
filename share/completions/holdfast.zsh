#compdef holdfast
# Completion for zsh. The program lists the candidates, so they cannot differ from what it accepts.

local -a candidates
candidates=(${(f)"$(command holdfast --complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#candidates )); then
    candidates=(${candidates%$'\t'})
    candidates=(${candidates/$'\t'/:})
    _describe holdfast candidates
else
    compset -P 1 '--*='
    _files
fi

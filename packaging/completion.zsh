#compdef sonde
# The program gives the candidates: see cli/complete.h.

local program=${(Q)words[1]} ret=1
local -a answer candidates
answer=("${(@f)$(${program/#\~\//$HOME/} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")

if [[ $answer[1] == command\ * ]]; then
  local -i skipped=$((${answer[1]#* } + 1))
  shift $skipped words
  ((CURRENT -= skipped))
  _normal
  return
fi

compset -P 1 '-*='
candidates=("${(@)answer[2,-1]/$'\t'/:}")
_describe -t words sonde candidates && ret=0
case $answer[1] in
  files) _files && ret=0 ;;
  folders) _files -/ && ret=0 ;;
  pids) _pids && ret=0 ;;
esac
return ret

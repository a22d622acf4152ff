# shellcheck shell=bash
# Completion of sonde for bash-completion. The program gives the candidates: see cli/complete.h.

# Completes the command that begins at words[$1]. COMP_WORDS is also split at = and :, so its index
# there is found by counting characters.
_sonde_command() {
    local before offset=0 seen=
    printf -v before %s "${words[@]:0:$1}"
    while ((${#seen} < ${#before})); do
        seen+=${COMP_WORDS[offset++]}
    done
    _command_offset "$offset"
}

_sonde() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword kind start answer
    _init_completion -n =: || return
    mapfile -t answer < <("${1/#\~\//$HOME/}" __complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
    read -r kind start <<<"${answer[0]-}"

    [[ $cur != -*=* ]] || cur=${cur#*=}
    case $kind in
    command) _sonde_command $((start + 1)) ;;
    files) _filedir ;;
    folders) _filedir -d ;;
    pids) _pids ;;
    esac
    answer=("${answer[@]:1}")
    COMPREPLY+=("${answer[@]%%$'\t'*}")
}

complete -F _sonde sonde

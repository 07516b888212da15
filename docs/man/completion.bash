# Bash completion for jitagent, jitagent-merge and jitagent-perfcollect. It reads commands, options
# and their choices from --help, and works with or without the bash-completion package.
# shellcheck shell=bash

_jitagent_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
    # Without this, bash would fall back on the names of files.
    compopt +o default 2>/dev/null || true
}

# The words of an enumeration in an option's help, such as "a (the default), b or c".
_jitagent_choices() {
    local word='[a-z][-a-z]*'
    [[ ${1// (the default)/} =~ $word(, $word)+(,? or $word)? ]] || return 0
    local list=${BASH_REMATCH[0]/ or / }
    echo "${list//,/}"
}

# _jitagent_value NAME_OF_VALUE HELP TYPED
_jitagent_value() {
    case $1 in
    FILE | TRACE | OUT | DIR) ;;
    PID) _jitagent_offer -W "$(cd /proc && echo [0-9]*)" -- "$3" ;;
    FORMAT | VIEW | KIND | METHOD | GROUPS)
        _jitagent_offer -P "${3%"${3##*,}"}" -W "$(_jitagent_choices "$2")" -- "${3##*,}"
        ;;
    *) _jitagent_offer -W "" ;;
    esac
}

# The rest of the line, from the word with this index, belongs to another program.
_jitagent_command_line() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ ${COMP_WORDS[COMP_CWORD]} != */* ]]; then
        _jitagent_offer -c -- "${COMP_WORDS[COMP_CWORD]}"
    fi
}

_jitagent() {
    local program=${1/#\~\//$HOME/} typed=${COMP_WORDS[COMP_CWORD]} first=2 help line
    COMPREPLY=()
    [[ ${program##*/} != jitagent-merge ]] || first=1
    if ((COMP_CWORD < first)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
        help=$("$program" --help 2>/dev/null | sed -n '/^Examples:/q; s/^  \([a-z][a-z]*\).*/\1/p')
        [[ ${program##*/} != jitagent ]] || help+=" help --version"
        _jitagent_offer -W "$help --help" -- "$typed"
        return
    fi
    if [[ ${program##*/} == jitagent ]]; then
        help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
    else
        help=$("$program" --help 2>/dev/null)
    fi

    local -A value_of help_of
    local flags=--help flag option='^ +((-[a-zA-Z]), )?(--?[-a-z]+)( ([A-Z=]+) )? *(.*)'
    while IFS= read -r line; do
        [[ $line =~ $option ]] || continue
        flags+=" ${BASH_REMATCH[3]}"
        for flag in ${BASH_REMATCH[2]} ${BASH_REMATCH[3]}; do
            value_of[$flag]=${BASH_REMATCH[5]}
            help_of[$flag]=${BASH_REMATCH[6]}
        done
    done <<<"$help"

    # Bash makes three words of --option=value, and of KEY=VALUE and group:event as well.
    local index word waiting="" last="" runs_command=""
    [[ ${help%%$'\n'*} != *"(-- COMMAND"* ]] || runs_command=yes
    for ((index = first; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ $word == [=:] ]]; then
            waiting=${waiting:-$last}
            ((index < COMP_CWORD)) || typed=""
        elif [[ $word != -* && -z $waiting && -n $runs_command ]]; then
            _jitagent_command_line "$index"
            return
        elif ((index == COMP_CWORD)); then
            break
        elif [[ $word == -- ]]; then
            _jitagent_command_line $((index + 1))
            return
        elif [[ -n $waiting ]]; then
            last=$waiting waiting=""
        elif [[ $word == -* && -n ${value_of[$word]-} ]]; then
            waiting=$word
        fi
    done
    if [[ -n $waiting ]]; then
        _jitagent_value "${value_of[$waiting]}" "${help_of[$waiting]}" "$typed"
    elif [[ $typed == -* ]]; then
        _jitagent_offer -W "$flags" -- "$typed"
    fi
}

complete -o default -F _jitagent jitagent jitagent-merge jitagent-perfcollect

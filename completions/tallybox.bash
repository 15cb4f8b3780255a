# bash completion for tallybox(1). The program says what to offer, from its own tables.

# Where it offers nothing, readline completes file names.
_tallybox() {
    local program=tallybox current=${COMP_WORDS[COMP_CWORD]} words=() offer=() answer index
    [[ ${COMP_WORDS[0]} != */* ]] || program=${COMP_WORDS[0]/#\~/$HOME}
    COMPREPLY=()
    # Readline makes a word of each "=" and ":". A flag and its value need no "=" between them.
    [[ $current != = ]] || current=
    for ((index = 1; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        elif [[ ${COMP_WORDS[index]} == [=:] ]]; then
            [[ ${COMP_WORDS[index - 1]} == --* ]] || words[-1]+=${COMP_WORDS[index]}
        elif [[ ${COMP_WORDS[index - 1]} == [=:] && ${words[-1]} != --* ]]; then
            words[-1]+=${COMP_WORDS[index]}
        else
            words+=("${COMP_WORDS[index]}")
        fi
    done
    # What follows NAME= or HOST: is free text.
    ((index == 1)) || [[ ${words[-1]} != *[=:] ]] || return 0

    mapfile -t answer < <("$program" --complete "${words[@]}" "$current" 2>/dev/null | cut -f 1)
    case ${answer[0]} in
    words) offer=(-W "${answer[*]:1}") ;;
    hosts) offer=(-A hostname) ;;
    variables) offer=(-e) ;;
    *) return 0 ;;
    esac
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -o default -F _tallybox tallybox

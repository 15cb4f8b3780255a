# bash completion for tallybox(1)

# _tallybox_flags COMMAND: a flag that takes a value ends in "=".
_tallybox_flags() {
    local contract='--workspace= --policy= --include= --boundary= --read= --write= --deny= --allow=
        --env= --timeout= --agent= --model= --prompt= --prompt-file= --output-schema= --tokens='
    local launch='--receipt= --receipt-fd= --key= --ceiling= --approval= --external-owner=
        --allow-bypass --stream --quiet'
    case $1 in
    run | plan) echo "$contract $launch" ;;
    init) echo "$contract" ;;
    verify) echo --key= --contract= --allow-kind= ;;
    show) echo --key= ;;
    expand) echo --revision= --ceiling= ;;
    approve) echo --key= --expires= --ceiling= ;;
    qualify) echo --executable= --live --model= --key= --external-owner= --allow-bypass ;;
    doctor) echo --json ;;
    esac
    echo --help
}

# Where it offers nothing, readline completes file names.
_tallybox() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} flags index
    local lanes='claude-code gemini-cli cursor codex pi' offer=()
    # Readline makes the "=" of --flag=value a word of its own.
    [[ $current != = ]] || current=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    flags=$(_tallybox_flags "${COMP_WORDS[1]}")

    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} != -- ]] || break
    done
    if ((COMP_CWORD == 1)); then
        offer=(-W 'run init plan verify show keygen expand approve qualify doctor --help --version')
    elif ((index < COMP_CWORD)); then
        ((index + 1 < COMP_CWORD)) || offer=(-c)
    elif [[ $previous == --* && $flags == *"$previous="* ]]; then
        case $previous in
        --policy) offer=(-W 'workspace-write read-only') ;;
        --include) offer=(-W 'node python rust go') ;;
        --agent) offer=(-W "$lanes") ;;
        --allow-kind) offer=(-W 'external bypass') ;;
        --env) offer=(-e) ;;
        esac
    elif [[ $current == -* ]]; then
        offer=(-W "${flags//=/}")
    elif [[ ${COMP_WORDS[1]} == qualify ]]; then
        offer=(-W "$lanes")
    fi
    COMPREPLY=()
    ((${#offer[@]} == 0)) || mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}

complete -o default -F _tallybox tallybox

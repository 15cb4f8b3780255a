# bash completion for tallybox(1)

# _tallybox_flags COMMAND: a flag that takes a value ends in "=".
_tallybox_flags() {
    local contract='--workspace= --policy= --include= --boundary= --observe=
        --read= --write= --deny= --allow=
        --cost-usd= --on-usage-mismatch= --api= --platform= --region= --project= --provider-url=
        --provider-key-file= --keyless --model-alias= --price= --client-tool=
        --allow-incomplete-usage
        --cpu-seconds= --memory-bytes= --disk-bytes= --feature=
        --scratch= --service= --publish= --connect= --deny-glob= --protect= --protect-glob= --accept= --accept-on= --require-changes --allow-no-changes
        --effort= --mcp= --mcp-socket= --mcp-service= --skills= --delegation= --interactive
        --stage= --pristine= --pristine-glob=
        --env= --timeout= --agent= --model= --prompt= --prompt-file= --output-schema= --tokens='
    local launch='--events= --events-fd=
        --receipt= --receipt-fd= --key= --ceiling= --approval= --external-owner=
        --allow-bypass --sync --stream --quiet'
    case $1 in
    run | plan) echo "$contract $launch" ;;
    why) echo "$contract $launch" --contract= --access= ;;
    task) echo "$contract $launch" --tries= --print ;;
    diff) echo --stat --key= --patch= ;;
    apply) echo --force --reverse --commit --write= --exclude= --ignored= --key= --patch= --bundle= --workspace= ;;
    list) echo --json ;;
    prune) echo --older-than= --force ;;
    init) echo "$contract" --from= ;;
    verify) echo --key= --contract= --allow-kind= ;;
    show) echo --markdown --key= ;;
    expand) echo --revision= --ceiling= ;;
    approve) echo --key= --expires= --ceiling= ;;
    qualify) echo --executable= --live --model= --key= --external-owner= --allow-bypass ;;
    keygen) echo --public ;;
    doctor) echo --json ;;
    esac
    echo --help
}

# Where it offers nothing, readline completes file names.
_tallybox() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} flags index
    local lanes='agy claude-code codex cursor gemini-cli muse opencode pi qwen-code' offer=()
    # Readline makes the "=" of --flag=value a word of its own.
    [[ $current != = ]] || current=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    flags=$(_tallybox_flags "${COMP_WORDS[1]}")

    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} != -- ]] || break
    done
    if ((COMP_CWORD == 1)); then
        offer=(-W 'task run init plan why verify show diff apply list prune keygen expand approve
            qualify doctor --help --version')
    elif ((index < COMP_CWORD)); then
        ((index + 1 < COMP_CWORD)) || offer=(-c)
    elif [[ $previous == --* && $flags == *"$previous="* ]]; then
        case $previous in
        --on-usage-mismatch) offer=(-W 'reject record') ;;
        --api) offer=(-W 'anthropic openai openai-chat gemini') ;;
        --platform) offer=(-W 'direct bedrock vertex azure chatgpt') ;;
        --stage) offer=(-W 'off keep apply') ;;
        --policy) offer=(-W 'workspace-write read-only') ;;
        --include) offer=(-W 'node python rust go java ruby caches') ;;
        --feature) offer=(-W 'debug namespaces') ;;
        --observe) offer=(-W 'commands denials') ;;
        --access) offer=(-W 'read write') ;;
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

#!/usr/bin/env bats
# The contract of `task --continue`. The stand-in CLI runs each `command` in its prompt.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane
load ../support/task

setup() {
    common_setup
    use_own_lane
    make_project
}

# first ARGS...: a task, whose id becomes $ID.
first() {
    run task --agent "$LANE" --receipt "$RECEIPT" "$@"
    ID=$(field .run_id)
}

@test "a follow-up has the earlier contract, the new prompt and the flags, and lands both patches" {
    echo 'and `echo one >one`' >"$OUT/more"
    first Begin. --prompt-file "$OUT/more" --allow a.test --model m
    tallybox run -- true
    run -125 task x --agent "$LANE" --read absent
    settings '{pass_env: ["UNTRUSTED"]}'
    same "$(shown '[.agent | .continues, .prompt, .prompt_file, .model], .boundary.network, .pass_env, .stage' \
        --continue Next. --allow b.test --model n | xargs)" "[$ID,Next.,null,n] [a.test,b.test] null keep"
    run -0 task --continue '`cp one two`' --accept 'test -e two'
    contains "$output" "${ID: -6}"
    same "$(cat one two)" $'one\none'
    same "$(shown '.agent.continues != "'"$ID"'"' --continue x)" true
    same "$(shown .agent.continues --continue --run "${ID: -8}" x)" "\"$ID\""
}

@test "there must be a task to continue, and something to say after a success" {
    run -125 task --continue x
    contains "$output" "nothing to continue"
    box --stage keep -- true
    run -125 task --continue --run "$(field .run_id)" x
    contains "$output" "had no agent"
    first x --read absent
    run -125 task --continue --run "$ID" x
    contains "$output" "was refused"
    first x
    for row in '--continue|say what comes next' "x --run=$ID|add --continue" 'x --continue --from=f|drop --from' \
        "x --continue --run=$RECEIPT|takes a run's id" "x --continue --run=$ID --workspace=$OUT|worked in $WS"; do
        read -ra words <<<"${row%|*}"
        run -125 task "${words[@]}"
        contains "$output" "${row#*|}"
    done
}

@test "the agent learns of a failed check, with or without a prompt" {
    first '`touch new`' --accept 'echo "wanted $((6 * 7))"; false' --rounds 1
    contains "$(shown .agent.prompt --continue)" '"Make the failing check pass.\n'
    contains "$(shown .agent.prompt --continue)" "wanted 42"
    [[ $(shown .agent.prompt --continue 'Try harder.') == '"Try harder.\n'*'wanted 42'* ]]
    first '`sleep 30`' --timeout 0.5
    [[ $(shown .agent.prompt --continue) == '"Go on with the task.'* ]]
}

@test "a stage that the user chose stays, and one that task chose is chosen again" {
    first '`touch a1`' --accept true --stage keep
    same "$(shown .stage --continue x)" '"keep"'
    task '`touch a2`' --agent "$LANE" --accept true --tries 2
    same "$(shown .stage --continue x)" '"apply"'
    task --continue '`touch a3`' --tries 2
    same "$(echo a?)" "a2 a3"
    first x
    same "$(shown '[.stage, .accept.rounds, (.boundary.include | index("caches"))]' --continue x --accept true --setup true)" \
        '["apply",3,null]'
}

@test "a follow-up of \`run\` gets none of task's relaxations" {
    box --agent "$LANE" --prompt '`touch new`' --accept true --stage off
    same "$(shown '[.boundary, .accept.rounds, .stage, .workspace]' --continue x)" "[null,null,\"off\",\"$WS\"]"
}

@test "from a subdirectory, the workspace stays and the flags' paths start there" {
    (cd "$OUT" && task x --agent "$LANE" --workspace ../ws --deny a)
    cd sub
    same "$(shown '[.workspace, .boundary.deny, .agent.prompt_file]' --continue --deny b --deny ../c --prompt-file p)" \
        "[\"$WS\",[\"a\",\"sub/b\",\"c\"],\"sub/p\"]"
    echo '`touch here`' >p
    task --continue --prompt-file p --accept true
    [ -e ../here ]
}

@test "a follow-up stays under the ceiling of its first run" {
    ceiling
    first x "${CEILING[@]}"
    ended succeeded null
    run -125 task --continue x --allow a.test
    contains "$output" exceeds_ceiling
    run -0 task --continue x
    contains "$output" "stays under the ceiling $ROOT/ceiling.json"
    rm "$ROOT/ceiling.json"
    run -125 task --continue x
    contains "$output" "name it with --ceiling FILE"
    ceiling
    first x --ceiling /dev/fd/7 7<"$ROOT/ceiling.json"
    ended succeeded null
    run -125 task --continue x 7<"$ROOT/ceiling.json"
    contains "$output" "name it with --ceiling FILE"
}

@test "a masked value comes back only as the same value, or from a flag" {
    value='postgres://u:"Pa\ss"@test'
    check='test "${DB}" = '\'$value\'
    first '`touch new`' --env "DB=$value" --accept "$check" --stage keep
    ended succeeded null
    restored=$(jq -nc --arg value "$value" --arg check "$check" '[$value, $check]')
    run -125 task --continue x
    contains "$output" "give it with --env DB=VALUE"
    DB=postgres://Production run -125 task --continue x
    same "$(DB=$value shown '[.env.DB, .accept.command[2]]' --continue x)" "$restored"
    same "$(shown .env.DB --continue x --env DB=Other-1)" '"Other-1"'
    jq -n --arg value "$value" '{version: 1, env: {DB: $value}}' >tallybox.json
    same "$(DB=postgres://Production shown '[.env.DB, .accept.command[2]]' --continue x)" "$restored"
    settings '{env: {DB: "Edited-1"}}'
    run -125 task --continue x
    DB=$value task --continue x
}

@test "a value that only the earlier prompt held is not needed again" {
    TOKEN=made-up-Secret first 'Use made-up-Secret.' --env TOKEN --accept 'echo ${TOKEN} ${OTHER}' --rounds 1
    same "$(shown '.accept.command[2]' --continue x)" '"echo ${TOKEN} ${OTHER}"'
}

@test "with agent.state the session is resumed, and another lane starts with its own settings" {
    use_stand_in claude-code
    turns '[{text: "done"}]'
    agent '{agent: {state: "\($out)/state"}}'
    same "$(shown '.agent | [.resume, .continues]' --continue x)" "[\"$(field .agent.session_id)\",null]"
    same "$(shown '[.agent.resume, .agent.model, .provider.url]' --continue x --agent codex)" '[null,null,null]'
    run -125 task --continue x --tries 2
    contains "$output" "agent.state is for one run"
}

# advised: the first command of the Next rows in $output, as a shell would read it.
advised() {
    eval "$(sed -n 's/  # .*//; s/^Next  *//p' <<<"$output") $*" </dev/null
}

@test "a task whose agent never started is tried again, and no older one in its place" {
    first '`touch older`' --accept false --rounds 1
    first '`touch newer`' --accept true --setup false
    ended rejected setup_failed
    contains "$output" "Next     tallybox task --continue --run ${ID: -8}  # try again"
    same "$(tallybox list --json | jq -sc 'flatten | last | [.title, .command]')" '["`touch newer`",null]'
    task --continue --setup true '`touch more`'
    same "$(echo *)" "a more newer sub"
}

@test "a follow-up whose agent never started keeps its prompt and the earlier files" {
    first '`touch one`'
    start tallybox task --continue '`cp one two`' --accept true --setup 'echo begun; sleep 30' 2>"$OUT/log"
    eventually grep -q ^Set-up "$OUT/log"
    eventually grep -qrs begun "$HOME/.local/state/tallybox/runs" --include setup.stdout
    kill -TERM "$PID"
    finishes 143
    contains "$(<"$OUT/log")" "Set-up   cut short: "
    same "$(shown '.agent | [.continues, .prompt]' --continue)" "[\"$ID\",\"\`cp one two\`\"]"
    task --continue --setup true
    same "$(echo *)" "a one sub two"
}

@test "the agent learns of a set-up that its patch broke" {
    first '`echo bad >go.mod`' --accept true --rounds 1 --setup '! cat go.mod || { echo "wanted $((6 * 7))"; false; }'
    ended rejected setup_failed
    contains "$output" "Next     tallybox task --continue --run ${ID: -8} 'Make the set-up work.'"
    contains "$(shown .agent.prompt --continue)" "wanted 42"
}

@test "a run's id in place of the prompt is refused" {
    first x
    for id in "$ID" "${ID: -8}"; do
        run -125 task --continue "$id"
        contains "$output" "write --run $id"
    done
    task --continue add --print
}

@test "after a conflict the advice is a follow-up, and nothing unchecked lands without --force" {
    first '`grep -q user a || echo run >a; touch new`'
    echo host >a
    for prompt in x ''; do
        run -123 task --continue ${prompt:+"$prompt"} --accept true --receipt "$RECEIPT"
        same "$(field '[.reason, .stage.conflicts[].path, .stage.merged]')" '["apply_conflict","a",[]]'
        output+=$(tallybox show)
        contains "$output" "in conflict with your edits: a"
        lacks "$output" "tallybox apply"
    done
    run -1 tallybox apply --exclude a
    contains "$output" --force
    [ ! -e new ]
    run -123 task --continue
    run -0 advised "--prompt-file <(echo '\`echo user and run >a\`')"
    same "$(cat a new)" "user and run"
}

@test "a follow-up says that what was left out of a landing comes back" {
    first '`touch wanted junk`'
    run -0 task --continue x --print
    lacks "$output" "only a part"
    tallybox apply --exclude junk
    run -0 task --continue x --print
    contains "$output" "only a part of it has landed, so the rest joins"
}

@test "after a failure the advice allows the few hosts that were blocked" {
    for flags in '--accept=false' '--accept=true'; do
        first '`curl -s https://a.test; test -z "$EDIT" || touch new`' --rounds 1 "$flags" \
            --env "EDIT=$([[ $flags == *true ]] || echo 1)"
        contains "$output" $'\nBlocked  the run could not reach: a.test:443\n'
        same "$(advised --print --quiet | jq -c .boundary.network)" '["a.test:443"]'
    done
    first '`for host in a b c d; do curl -s https://$host.test; done; touch new`' --accept false --rounds 1
    same "$(advised --print --quiet | jq -c .boundary.network)" null
}

@test "a long set-up command is advised whole" {
    command="true $(seq -s ' ' 200)"
    first '`touch go.mod`' --accept true --setup "$command"
    contains "$output" " $command  # run the set-up here too"
    contains "$output" "tallybox diff ${ID: -8}             # read the change"
}

@test "a file that the set-up reads with cat is one of its inputs" {
    printf '%s\n' built >.gitignore
    first '`echo wanted >a`' --setup 'cat a >built' --accept 'grep wanted built' --rounds 1
    ended succeeded null
    same "$(field .setup.changed_inputs)" '["a"]'
}

@test "while a later task is under way, an earlier one is continued only by its name" {
    first x
    task x --agent "$LANE" --workspace sub
    start tallybox task "\`touch $OUT/ready; sleep 30\`" --agent "$LANE" --write "$OUT" </dev/null
    eventually test -e "$OUT/ready"
    run -125 task --continue x
    contains "$output" "is under way; wait for it, or add --run ${ID: -8}"
    task --continue x --run "$ID" --print
    task --continue x --workspace sub --print
    # A killed one has no receipt either.
    kill -KILL "$(pgrep -P "$(pgrep -P "$PID")")"
    finish
    eventually task --continue x --print
}

@test "a set-up's blocked host is in the advice" {
    first x --setup 'curl -s https://a.test'
    same "$(advised --print --quiet | jq -c '[.setup.network, .boundary.network]')" '[["a.test:443"],null]'
}

@test "a try whose landing conflicts, and a later apply, advise a follow-up that can be pasted" {
    start tallybox task '`echo run >a`' --agent "$LANE" --tries 2 --read "$OUT" </dev/null 2>"$OUT/log" \
        --accept "until [ -e $OUT/go ]; do sleep 0.02; done"
    both_are_checked() { (($(grep -c '^Try . *Check' "$OUT/log") == 2)); }
    eventually both_are_checked
    echo host >a
    touch "$OUT/go"
    finishes 123
    output=$(<"$OUT/log")
    contains "$output" "in conflict with your later edits: a"
    lacks "$output" --exclude
    same "$(advised --print --quiet | jq -r .agent.prompt)" 'Merge your work with my edits.'
    run -1 tallybox apply
    [[ $output == *" 'Merge your work with my edits.'" ]]
}

@test "a follow-up that is not staged is refused while it would lack the earlier files" {
    first '`touch one`'
    run -125 task --continue x --stage off
    contains "$output" "land them first with tallybox apply ${ID: -8}"
    tallybox apply
    task --continue x --stage off
}

@test "neither an older task that is under way nor a later one that was refused is in the way" {
    start tallybox task "\`touch $OUT/ready; sleep 30\`" --agent "$LANE" --write "$OUT" </dev/null
    eventually test -e "$OUT/ready"
    first x
    start python3 -m http.server --bind 127.0.0.1 8123
    eventually curl -so /dev/null http://127.0.0.1:8123
    run -125 task y --agent "$LANE" --publish 8123
    contains "$output" port_busy
    same "$(shown .agent.continues --continue x)" "\"$ID\""
}

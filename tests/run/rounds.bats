#!/usr/bin/env bats
# A failed check goes back to the agent, within one budget and one receipt.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents
load ../support/git
load ../support/own_lane
load ../support/stage

setup_file() {
    share_qualifications
}

setup() {
    git_setup
}

# The check wants two files, and says which is missing.
CHECK='for f in one two; do test -e $f || { echo "lacks-$f"; exit 7; }; done'

project() {
    use_lane "$1"
    repository .
    commit .gitignore build
}

# rounds N [JQ_OBJECT [RUN_FLAGS...]]
rounds() {
    rounds_contract "$1" "${2:-}" && box "${@:3}" "$ROOT/contract.json"
}

rounds_contract() {
    agent_contract "{accept: {command: [\"sh\", \"-c\", \$check], rounds: $1}} * (${2:-{\}})" \
        --arg check "$CHECK"
}

TWO_ROUNDS='[{run: "touch one; mkdir build; echo kept >build/o"}, {text: "First answer."},
    {run: "cp build/o two"}, {text: "Second answer."}]'

goes_round() {
    project "$1"
    turns "$TWO_ROUNDS"
    run --separate-stderr rounds 3
    ended succeeded null
    same "$output $(<two)" 'Second answer. kept'
    [ -e one ]
    [ ! -e build ]
    contains "$(told 0)" "$CHECK"
    contains "$(told 2)" 'First answer.'
    contains "$(told 2)" 'status 7'
    contains "$(told 2)" lacks-two
    contains "$(told 2)" '- build ('
    same "$(field '[.rounds[].acceptance.exit.code, .acceptance.exit.code]')" '[7,0,0]'
    same "$(field '[.rounds[].usage.observed.requests, .usage.observed.requests]')" '[2,2,4]'
    usage_is_as_served
    same "$(field '[.agent.commands[] | .observed] | length')" 2
    same "$(field '[.commands.list[] | select(.parent == null)] | length')" 2
    same "$(field .agent.stream.sha256)" "$(sha256sum <"$(run_folder)/stream.jsonl" | cut -c -64)"
    same "$(field '.rounds[0].acceptance.stdout.sha256')" "$(sha256sum <"$(run_folder)/accept-1.stdout" | cut -c -64)"
}

@test "Claude Code goes on after a failed check, in the same session and files" {
    goes_round claude-code
}

# bats test_tags=long
@test "so does Codex" {
    goes_round codex
}

# bats test_tags=long
@test "so does Gemini CLI" {
    goes_round gemini-cli
}

@test "so does Pi" {
    goes_round pi
}

@test "a lane that cannot resume starts anew, with the prompt and the failure" {
    use_own_lane
    run rounds 2 '{agent: {prompt: "Do `test -e one && touch two; touch one`"}}'
    ended succeeded null
    contains "$output" 'Do `test -e one'
    contains "$output" lacks-two
    same "$(field '[.rounds[].acceptance.exit.code]')" '[7,0]'
}

@test "the last round's failure is the verdict, and the patch holds the work of all" {
    use_own_lane
    run rounds 3 '{agent: {prompt: "`echo more >>one`"}}'
    same "$status" 123
    ended rejected acceptance_failed
    same "$(field '.rounds | length')" 3
    [ ! -e one ]
    tallybox apply --force "$RECEIPT"
    same "$(wc -l <one)" 3
}

@test "each check sees the base and the patch alone, and the agent never sees what it wrote" {
    use_own_lane
    repository .
    commit .gitignore build
    CHECK='! test -e build/o || exit 9; mkdir -p build; touch build/by-check litter; test -e two'
    run rounds 2 '{agent: {prompt: "`ls . build >seen; test -e one && touch two; mkdir -p build; touch one build/o`"}}'
    ended succeeded null
    same "$(field '[.rounds[].acceptance.exit.code]')" '[1,0]'
    lacks "$(<seen)" litter
    lacks "$(<seen)" by-check
}

@test "only a failed check starts a round" {
    project pi
    turns '[{run: "touch one"}, {status: 400, message: "no"}]'
    run rounds 3
    ended failed agent_error
    same "$(field '[.rounds[].acceptance]')" '[null]'
    turns '[{text: "Nothing to do."}]'
    run rounds 3
    ended rejected no_changes
    same "$(mock_requests length)" 1
}

@test "a round does not excuse what else a failed check has done" {
    use_own_lane
    CHECK='touch .envrc; false'
    run rounds 2 '{stage: "off", boundary: {kind: "external"}, agent: {prompt: "`touch one`"}}' \
        --external-owner test
    same "$status $(field '.rounds | length')" '123 1'
    contains "$output" '.envrc is protected'
}

@test "one budget covers all rounds, and the work so far is kept when it is spent" {
    project pi
    turns "$TWO_ROUNDS"
    rounds 1 || true
    local first
    first=$(field .usage.observed.total_tokens)
    for limit in "tokens: $((first + 1))" "cost_usd: $(field '.usage.observed.cost_usd * 1.01')"; do
        turns "$TWO_ROUNDS"
        run rounds 3 "{limits: {$limit}}"
        same "$status" 124
        contains "$(field .reason)" _budget
        same "$(mock_requests length)" 3
        same "$(patch_paths)" 'one two'
        same "$(field '[.acceptance, .rounds[].acceptance.exit.code]')" '[null,7,null]'
    done
}

@test "a signal in the second round, or in the check before it, keeps the work so far" {
    use_own_lane
    local pause="touch $OUT/ready; sleep 60"
    rounds_contract 3 "{boundary: {grants: [$(grant "$OUT" write)]},
        agent: {prompt: \"\`if test -e one; then touch half; $pause; fi; touch one\`\"}}"
    start_box "$ROOT/contract.json"
    eventually test -e "$OUT/ready"
    kill -TERM "$PID"
    finishes 143
    ended cancelled cancelled
    same "$(patch_paths)" 'half one'

    CHECK='echo waiting; sleep 60'
    rounds_contract 3 '{agent: {prompt: "`touch one`"}}'
    start_box "$ROOT/contract.json"
    eventually grep -qs waiting "$XDG_STATE_HOME"/tallybox/runs -r --include accept.stdout
    kill -TERM "$PID"
    finishes 143
    same "$(patch_paths) $(field '.rounds | length')" 'one 1'
}

@test "a signal or a kill at any moment of three rounds loses no line that the agent has written" {
    use_own_lane
    repository .
    commit .gitignore deps
    CHECK='test "$(wc -l <one)" = 3'
    rounds_contract 3 "{stage: \"keep\", boundary: {grants: [$(grant "$OUT" write)]},
        setup: {command: [\"mkdir\", \"deps\"], inputs: [\"one\"]},
        agent: {prompt: \"\`echo more >>one; echo >>$OUT/written\`\"}}"
    local trial signals=(TERM INT KILL)
    RANDOM=25
    for trial in {1..9}; do
        rm -f "$RECEIPT" && : >"$OUT/written"
        start env --default-signal=INT tallybox run --receipt "$RECEIPT" "$ROOT/contract.json"
        eventually sh -c "test \$(wc -l <$OUT/written) -gt $((trial % 2))"
        sleep "0.$(printf %03d $((RANDOM % 120)))"
        kill "-${signals[trial % 3]}" "$PID" || true
        finish
        eventually test -s "$RECEIPT"
        echo "trial $trial: $(field '"\(.reason) after \(.rounds | length)"')"
        (($(tallybox diff "$RECEIPT" | grep -c '^+more') >= $(wc -l <"$OUT/written")))
    done
}

@test "rounds work on the host's own files too, and keep the commits of each" {
    use_own_lane
    repository .
    run rounds 2 '{stage: "off", accept: {on: "commit"}, agent: {prompt:
        "`if test -e one; then f=two; else f=one; fi; touch $f; git add $f; git commit -qm $f`"}}'
    ended succeeded null
    git bundle unbundle "$(field .git.bundle)" >/dev/null
    same "$(git log -2 --format=%s "$(field .git.head)" | xargs)" 'two one'
}

@test "the streams' digests cover every round" {
    project pi
    turns "$TWO_ROUNDS"
    rounds 2 '' --stream --events "$OUT/events" >"$OUT/stream"
    same "$(field .stdout.sha256)" "$(sha256sum <"$OUT/stream" | cut -c -64)"
    same "$(jq -s 'map(select(.type == "started")) | length' "$OUT/events")" 1
    same "$(jq -s 'map(select(.type == "usage"))[-1].observed.total_tokens' "$OUT/events")" \
        "$(mock_served | jq .total_tokens)"
}

@test "a key from a pipe serves every round" {
    project pi
    turns "$TWO_ROUNDS"
    mkfifo "$ROOT/key"
    start sh -c "echo $REAL_KEY >$ROOT/key"
    rounds 2 '{provider: {key_file: ($root + "/key")}}'
    same "$(mock_requests '[.[].headers.authorization] | unique')" "[\"Bearer $REAL_KEY\"]"
}

# bats test_tags=long
@test "settings that the agent writes for its CLI are gone in the next round" {
    project gemini-cli
    turns '[{run: "touch one /tallybox/agent/.gemini/planted; ls /tallybox/agent/.gemini"}, {text: "A."},
        {run: "ls /tallybox/agent/.gemini >two"}, {text: "B."}]'
    rounds 2
    contains "$(told 1)" $'planted\n'
    contains "$(<two)" settings.json
    lacks "$(<two)" planted
}

@test "rounds need an agent and a check, and have a limit" {
    run box --rounds 2 --accept true -- true
    refused invalid_contract 'sends a failed check back to an agent'
    use_own_lane
    refused_for invalid_contract '{accept: {rounds: 2}}' 'sends a failed check back'
    refused_for invalid_contract '{accept: {rounds: 21, command: ["true"]}}' 'from 1 to 20'
    refused_for invalid_contract '{accept: {rounds: 0, command: ["true"]}}' 'from 1 to 20'
}

# bats test_tags=long
@test "task goes round and follows up with Codex, Gemini CLI and Pi" {
    local lane
    for lane in codex gemini-cli pi; do
        project "$lane"
        turns "$TWO_ROUNDS"' + [{run: "cp build/o three"}, {text: "Third answer."}]'
        [[ $API != openai ]] || MOCK_URL+=/v1
        tallybox task --agent "$lane" --model "$MODEL" --provider-url "$MOCK_URL" --accept "$CHECK" \
            'Do it.' </dev/null
        same "$(tallybox task --continue 'And a third.' </dev/null)" 'Third answer.'
        contains "$(told)" 'Second answer.'
        same "$(echo *) $(<three)" 'a one sub three two kept'
    done
}

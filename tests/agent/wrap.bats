#!/usr/bin/env bats
# `tallybox wrap` and its wrappers, started from a shell. The wrapped_*.bats files have the SDKs.
# shellcheck disable=SC2016,SC2030,SC2031

load ../support/common
load ../support/wrapped

setup() {
    common_setup
    share_qualifications
}

# serve JQ_ARRAY: `turns`, with the mock's address where a client would put it.
serve() {
    turns "$@"
    export ANTHROPIC_BASE_URL=$MOCK_URL OPENAI_BASE_URL=$MOCK_URL/v1
}

# ask [ARGS...]: one prompt through the wrapper, as the lane's SDK would start it. Sets $RECEIPT.
ask() {
    local status=0
    if [[ $LANE == codex ]]; then
        "$WRAPPER" exec --json --skip-git-repo-check --model "$MODEL" "$@" <<<"${PROMPT:-Work.}"
    else
        "$WRAPPER" -p --output-format stream-json --verbose --model "$MODEL" \
            --permission-mode bypassPermissions "$@" <<<"${PROMPT:-Work.}"
    fi >"$ROOT/stdout" 2>"$ROOT/stderr" || status=$?
    cat "$ROOT/stderr"
    latest_receipt
    return $status
}

latest_receipt() {
    RECEIPT=$RECEIPTS/$(sed -n 's/^tallybox: run \([0-9Ta-f-]*\)$/\1/p' "$ROOT/stderr").json
}

@test "a start is one run, with the CLI's own events on stdout, and its id on stderr" {
    for lane in claude-code codex; do
        use_lane $lane
        serve '[{run: "echo made > new.txt"}, {text: "Done."}]'
        wrap
        ask
        ended succeeded null
        same "$(<new.txt)" made
        same "$(field '[.agent | .wrapped, .result, .prompt_sha256, .delegation]')" \
            '[true,"Done.",null,"allow"]'
        same "$(field '.agent.commands | map(.observed)')" '[true]'
        same "$(field '[.stage, (.changes.files | map(.path))]')" '[null,["new.txt"]]'
        same "$(field .stdout.sha256)" "$(sha256sum <"$ROOT/stdout" | cut -d ' ' -f 1)"
        usage_is_as_served
        tallybox verify "$RECEIPT" >/dev/null
    done
}

# With these, Codex runs a program, and needs no model.
PLAINLY=(sandbox -P:danger-full-access)

use_shell() {
    use_lane codex
    wrap --quiet "$@"
}

# inside SCRIPT [ARGS...]: runs the script in a start with those arguments. Sets $RECEIPT.
inside() {
    local status=0
    "$WRAPPER" "${@:2}" "${PLAINLY[@]}" -- sh -c "$1" 2>"$ROOT/stderr" || status=$?
    cat "$ROOT/stderr" >&2
    latest_receipt
    return $status
}

# start_refused REASON TEXT ARGS...
start_refused() {
    run -125 inside 'touch ran' "${@:3}" </dev/null
    latest_receipt
    refused "$1" "$2"
    [ ! -e ran ]
}

# through_rules: copies stdin to stdout, as app-server would get it.
through_rules() {
    printf '#!/bin/sh\nexec cat\n' | install /dev/stdin echo-input
    "$WRAPPER" "${PLAINLY[@]}" ./echo-input app-server
}

@test "wrap replaces only a wrapper, and says what it cannot wrap" {
    use_lane claude-code
    echo mine >taken
    run -125 tallybox wrap taken --agent claude-code
    contains "$output" "is no wrapper"
    same "$(<taken)" mine
    tallybox wrap boxed --agent claude-code --allow a.example.com
    tallybox wrap boxed --agent claude-code --allow b.example.com
    same "$(sed 1,3d boxed | jq -c '[.agent.wrapped, .boundary.network]')" '[true,["b.example.com"]]'

    while IFS='|' read -r status text flags; do
        # shellcheck disable=SC2086
        run "-$status" tallybox wrap new $flags
        contains "$output" "$text"
        [ ! -e new ]
    done <<'END'
125|--agent claude-code or codex|
125|did you mean "claude-code"|--agent claude
125|such as ACP|--agent gemini-cli
125|such as ACP|--agent opencode --model m
125|the client of a wrapped CLI chooses this|--agent claude-code --prompt Work
125|the client of a wrapped CLI chooses this|--agent claude-code --interactive
125|neither interactive nor wrapped|--agent claude-code --accept true --rounds 2
125|use --receipt-dir|--agent claude-code --receipt file
125|--events is for one run|--agent claude-code --events file
125|from its client|--agent claude-code -- --verbose
125|may be a secret|--agent claude-code --env MY_TOKEN=s3cret-value
125|is not a directory|--agent claude-code --receipt-dir taken
125|--ceiling: cannot use|--agent claude-code --ceiling absent
127|npm install -g @openai/codex|--agent codex
127|cannot find|--agent claude-code --executable ./absent
END
}

@test "a lane file with another protocol cannot be wrapped, and a wrong rule is named" {
    use_lane codex
    local shipped=$TALLYBOX_PREFIX/share/tallybox/policies/lanes/codex/lane.json
    while IFS='|' read -r text filter; do
        jq ".name = \"mine\" | $filter" "$shipped" >"$OUT/mine.json"
        run -125 tallybox wrap new --agent "$OUT/mine.json"
        contains "$output" "$text"
    done <<'END'
/wrapping: needs|.stream = "gemini-cli"
/wrapping/rules/0/mean|.wrapping.rules[0].mean = "read"
/wrapping/rules/0: needs exactly one|.wrapping.rules[0].members = ["/a"]
can only be for `options`|.wrapping.rules[0] = {members: ["/a"], means: "file"}
must be a JSON pointer|.wrapping.request_name = "method"
END
    jq '.name = "mine"' "$shipped" >mine.json
    tallybox wrap "$OUT/boxed" --agent mine.json
    cd "$OUT"
    same "$(./boxed "${PLAINLY[@]}" -- echo works)" works
}

@test "it stands in for the SDK's own CLI first, and never for a wrapper on PATH" {
    use_lane codex
    mkdir "$OUT/bin"
    PATH=$OUT/bin:$PATH
    tallybox wrap "$OUT/bin/codex" --agent codex
    tallybox wrap "$OUT/bin/codex" --agent codex
    same "$(sed 1,3d "$OUT/bin/codex" | jq -r .agent.executable)" "$AGENTS/codex/node_modules/.bin/codex"

    # As pnpm lays it out, the CLI is beside the SDK, and not beside the project.
    local store=$WS/node_modules/.pnpm/sdk/node_modules/@openai
    mkdir -p "$store/codex-sdk" node_modules/@openai deep
    ln -s "$store/codex-sdk" node_modules/@openai/
    ln -s "$AGENTS/codex/node_modules/@openai/codex" "$store/"
    cd deep
    tallybox wrap boxed --agent codex
    same "$(sed 1,3d boxed | jq -r .agent.executable)" "$store/codex/bin/codex.js"
    same "$(./boxed --version)" "codex-cli 0.177.3"
}

@test "the version is the CLI's own, and asking for it makes no run and needs no key" {
    for lane in claude-code codex; do
        use_lane $lane
        wrap
        unset "$KEY_VARIABLE"
        run -0 "$WRAPPER" --version
        same "$output" "$(env -i HOME="$HOME" PATH="$PATH:${NODE_22%/*}" "$PROGRAM" --version 2>/dev/null ||
            echo '2.1.358 (Claude Code)')"
        same "$(ls "$RECEIPTS")" ''
    done

    # The SDK's own copy lies in a package that does not state the CLI's version.
    use_lane claude-code
    cp "$AGENTS"/claude-code/node_modules/@anthropic-ai/claude-code-linux-*/claude "$OUT/claude"
    wrap --executable "$OUT/claude"
    same "$("$WRAPPER" -v)" '2.1.358 (Claude Code)'
    same "$(ls "$RECEIPTS")" ''
}

@test "a path inside the workspace follows the client, and one outside stays where it was" {
    use_lane codex
    mkdir -p "$OUT/data" "$OUT/work/deep" "$OUT/here"
    echo shown >"$OUT/data/file"
    cd "$OUT/here"
    wrap --quiet --read ../data --deny secret
    cd "$OUT/work/deep"
    echo hidden >secret
    run -0 --separate-stderr inside "cat $OUT/data/file; cat secret; pwd" </dev/null
    same "${lines[*]}" "shown $OUT/work/deep"

    wrap --quiet --workspace "$OUT/work"
    same "$(inside 'pwd; touch ../top' </dev/null)" "$OUT/work/deep"
    cd "$OUT/here"
    same "$(inside 'pwd; ls' </dev/null | xargs)" "$OUT/work deep top"
}

@test "a run can change neither its wrapper nor the receipts, and they are not among its changes" {
    use_lane codex
    make_repository "$WS"
    for stage in off apply; do
        WRAPPER=$WS/link RECEIPTS=$WS/receipts
        mkdir -p tools
        tallybox wrap tools/boxed --agent codex --receipt-dir receipts --stage $stage
        ln -sfn tools/boxed link
        inside true </dev/null
        local before
        before=$(cat link "$RECEIPT")
        local earlier=$RECEIPT
        inside "echo exit >>link; rm -f link tools/boxed; mv tools moved; rm -rf receipts/*; mv receipts gone
            echo forged >receipts/forged.json; echo $stage >edit" </dev/null
        same "$(cat link "$earlier")" "$before"
        [ ! -e receipts/forged.json ]
        same "$(field '.changes.files | map(.path)')" '["edit"]'
    done
}

@test "an argument that reaches past the boundary is refused with the flag that allows it" {
    use_shell --deny secrets
    mkdir secrets sub
    ln -s "$OUT" escape
    start_refused boundary_required "allow it with --write $OUT" --add-dir "$OUT"
    same "$(field '.required.grants | map([.path, .access])')" "[[\"$OUT\",\"write\"]]"
    start_refused boundary_required "allow it with --write $OUT" --cd=../out
    start_refused boundary_required "allow it with --write $OUT" "-C$OUT"
    start_refused boundary_required "allow it with --read $OUT" -s read-only -C "$OUT"
    start_refused boundary_denied "which the boundary denies" --add-dir secrets
    start_refused boundary_denied "which the boundary denies" --add-dir "$XDG_STATE_HOME/tallybox"
    start_refused path_escapes escape --add-dir escape
    start_refused boundary_required "--allow HOST" -c sandbox_workspace_write.network_access=true
    start_refused boundary_required --server-tools --config 'web_search = "live"'
    start_refused boundary_required --server-tools "-cweb_search='live'"
    start_refused invalid_contract "bypass the gateway" -c model_providers.x.base_url=x
    inside true --add-dir sub -c 'web_search="disabled"' </dev/null

    wrap --write "$OUT" --allow a.example.com --server-tools
    inside true --add-dir escape -c sandbox_workspace_write.network_access=true --search </dev/null
}

@test "a granted directory that Codex is to work in becomes the workspace, if that widens nothing" {
    mkdir -p "$OUT"/repositories/{a,b,kept}
    use_shell --write "$OUT/repositories" --protect "$OUT/repositories/kept"
    echo s3cret | tee .env >"$OUT/repositories/a/.env"
    for caller in "$WS" /; do
        cd "$caller"
        run -0 inside "cat .env $WS/.env; touch new $WS/new; true" --cd "$OUT/repositories/a" </dev/null
        lacks "$output" s3cret
        [ ! -e "$WS/new" ]
        latest_receipt
        same "$(field '[.launch.cwd, .changes.files[].path]')" "[\"$OUT/repositories/a\",\"new\"]"
        rm "$OUT/repositories/a/new"
    done
    cd "$WS"
    start_refused boundary_required "$OUT/repositories/kept" --cd "$OUT/repositories/kept"

    # The caller's directory would lose its hidden files, and one inside it would escape `deny`.
    cd "$OUT/repositories/a"
    run -0 inside "cat $PWD/.env; true" --cd ../b </dev/null
    lacks "$output" s3cret
    cd "$OUT"
    wrap --write "$OUT/repositories" --deny repositories/b
    start_refused boundary_denied "which the boundary denies" --cd repositories/b
    ln -s "$OUT" "$ROOT/alias"
    start_refused boundary_denied "which the boundary denies" --cd "$ROOT/alias/repositories/b"
}

@test "naming a hidden credential in an argument does not show it" {
    use_lane codex
    make_repository "$WS"
    mkdir .aws
    echo s3cret | tee .env >.aws/credentials
    for stage in off keep; do
        wrap --stage $stage
        run inside 'cat .env .aws/credentials' --add-dir .aws --add-dir .env </dev/null
        lacks "$output" s3cret
        run inside 'cat .env /tallybox/attachments/*/*' --image=.env </dev/null
        lacks "$output" s3cret
    done
}

@test "a file that an argument names is copied in, alone, unless it is denied or led to by a symlink" {
    use_shell --deny "$OUT/denied.png"
    echo picture | tee "$OUT/a b.png" "$OUT/denied.png" >"$OUT/beside.png"
    run -0 --separate-stderr inside "rm -f /tallybox/attachments/*/*; cat /tallybox/attachments/*/* $OUT/* || true" \
        --image="$OUT/a b.png" </dev/null
    same "$output" picture
    latest_receipt
    same "$(field '.launch.argv[3]')" '--image=/tallybox/attachments/0/a b.png'
    lacks "$(field .boundary.grants)" "$OUT"

    ln -s "$OUT/beside.png" planted.png
    mkfifo "$OUT/fifo"
    truncate --size 65M "$OUT/large.png"
    start_refused path_escapes planted.png --image=planted.png
    start_refused boundary_denied "the boundary hides" --image="$OUT/denied.png"
    start_refused boundary_denied "tallybox's own" --image="$XDG_CONFIG_HOME/tallybox/key"
    start_refused path_missing absent.png --image="$OUT/absent.png"
    start_refused invalid_contract "a regular file" --image="$OUT/fifo"
    start_refused invalid_contract "64 MiB" --image="$OUT/large.png"
}

@test "a client that asks for less gets less, or is refused where the boundary cannot narrow" {
    mock_start openai '[{"text": "Hello."}]'
    use_shell --write "$OUT" --allow "localhost:$MOCK_PORT"
    run -0 --separate-stderr inside "touch here $OUT/there; ls $OUT; touch /tmp/own" --sandbox read-only </dev/null
    [ ! -e here ]
    [ ! -e "$OUT/there" ]
    inside "curl --silent $MOCK_URL" </dev/null
    run -1 inside "curl --silent $MOCK_URL" -c sandbox_workspace_write.network_access=false </dev/null
    same "$(mock_requests length)" 1

    echo '{"network": ["a.example.com"]}' >"$ROOT/boundary.json"
    wrap --boundary "$ROOT/boundary.json"
    start_refused enforcement_unavailable "--policy read-only" --sandbox read-only
    start_refused enforcement_unavailable "allows no host" -c sandbox_workspace_write.network_access=false
}

@test "the client's key stays outside, and its settings stay out of all that is stored" {
    use_shell
    export CLIENTS_OWN=unlisted CODEX_INTERNAL_ORIGINATOR_OVERRIDE=my_client
    run -0 --separate-stderr inside 'env; cat; cat /proc/[0-9]*/cmdline | tr -d "\0"' \
        -c "developer_instructions=\"use $REAL_KEY\"" -c 'mcp_servers.a={command="a",env={T="servers-t0ken"}}' \
        <<<"the key is $REAL_KEY"
    lacks "$output" "$REAL_KEY"
    lacks "$output" unlisted
    contains "$output" 'the key is ${OPENAI_API_KEY}'
    contains "$output" servers-t0ken
    contains "$output" CODEX_INTERNAL_ORIGINATOR_OVERRIDE=my_client
    latest_receipt
    lacks "$(field .)" servers-t0ken
    run -1 grep -r servers-t0ken "$XDG_STATE_HOME/tallybox/runs/$(field .run_id)"
}

@test "a client's base URL cannot take the wrapper's key, or be passed over for the wrapper's" {
    echo wrappers-key >"$ROOT/key"
    use_shell --provider-key-file "$ROOT/key"
    start_refused boundary_required --provider-url -c 'openai_base_url="http://127.0.0.1:9/v1"'
    OPENAI_BASE_URL=http://127.0.0.1:9/v1 start_refused boundary_required "OPENAI_BASE_URL would send"
    wrap --provider-url http://127.0.0.1:8/v1
    start_refused boundary_required "but the wrapper has" -c 'openai_base_url="http://127.0.0.1:9/v1"'
    inside true -c 'openai_base_url="http://127.0.0.1:8/v1"' </dev/null
}

@test "messages pass byte for byte in any pieces, but for those that a rule is about" {
    use_shell
    python3 - >"$ROOT/input" <<'END'
import json, random, sys
rng = random.Random(1)
for n in range(300):
    text = "".join(rng.choices('ab"\\{}é😀\0 made-up', k=rng.choice([0, 5, 5, 5, 100, 70000])))
    line = json.dumps({"id": n * 10**17, "params": {"text": text, "sandbox": None}},
                      ensure_ascii=rng.random() < .5, indent=rng.choice([None, 0])).encode()
    sys.stdout.buffer.write(rng.choice([line, line, line[:-9] + b"\xff"]) + rng.choice([b"\n", b"\r\n"]))
sys.stdout.write("no newline")
END
    dd if="$ROOT/input" bs=777 status=none | through_rules | cmp - "$ROOT/input"

    run -0 --separate-stderr through_rules <<END
{"id":1,"method":"a","params":{"sandbox":"workspace-write","cwd":"$WS","apiKey":"another-key"}}
{"id":2,"method":"b","params":{"sandboxPolicy":{"type":"workspaceWrite","writableRoots":["$WS","$OUT"]}}}
{"id":3,"method":"c","params":{"sandbox":"read-only"}}
{"id":4,"method":"d","params":{"input":[{"path":"/tallybox/agent/skill"},{},{"path":"$OUT/a.png"}]}}
END
    same "$(jq -c '[.method, .params.sandbox, .params.apiKey]' <<<"${lines[0]}")" \
        '["a","danger-full-access","withheld"]'
    contains "$(jq -r .method <<<"${lines[1]}")" "allow it with --write $OUT"
    contains "$(jq -r .method <<<"${lines[2]}")" "--policy read-only"
    contains "$(jq -r .method <<<"${lines[3]}")" "allow it with --read $OUT/a.png"
    contains "$stderr" "allow it with --write $OUT"
}

@test "arguments that no rule is about reach the CLI as they were" {
    use_shell
    RANDOM=1
    local words=() pieces=('' - -- -x --cdx --image-size 'a b' $'\n' '"$@"' é '=' --version=1 '*')
    for _ in {1..60}; do
        words+=("${pieces[RANDOM % ${#pieces[@]}]}")
    done
    printf '#!/bin/sh\nprintf "%%s\\0" "$@"\n' | install /dev/stdin echo-arguments
    cmp <("$WRAPPER" "${PLAINLY[@]}" ./echo-arguments first "${words[@]}" --cd / </dev/null) \
        <(printf '%s\0' first "${words[@]}" --cd /)
}

@test "a resumed conversation goes on from its commits, and only in its own workspace" {
    for lane in claude-code codex; do
        use_lane $lane
        make_repository "$WS"
        serve '[{run: "echo 1 >one; git add one; git -c user.name=A -c user.email=a@example.invalid commit -qm One"},
            {text: "First answer."}, {text: "Second answer."},
            {run: "git log -1 --format=%s >log; git status --short one >>log"}, {text: "Third answer."}]'
        wrap
        ask
        local first session resume=(--resume) latest=(--continue)
        [[ $lane != codex ]] || resume=(resume) latest=(resume --last)
        first=$(field .run_id) session=$(field .agent.session_id)
        ask "${resume[@]}" "$session"
        same "$(field '[.agent.continues, .usage.reported.total_tokens == .usage.observed.total_tokens]')" \
            "[\"$first\",true]"
        ask "${latest[@]}"
        contains "$(told)" "First answer."
        same "$(<log)" One

        run -125 tallybox task --continue More.
        contains "$output" "nothing to continue"
        run -125 tallybox task --continue --run "$first" More.
        contains "$output" "only its client can resume it"
        cd "$OUT"
        run -1 ask "${resume[@]}" "$session"
    done
}

@test "a kept patch grows over a conversation, and applies with a later check" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "echo 1 >one"}, {text: "First."}, {run: "cp one two"}, {text: "Second."}]'
    wrap --stage keep
    ask
    ask -c 'model_reasoning_effort="low"' resume "$(field .agent.session_id)"
    [ ! -e one ]
    tallybox apply --accept 'cmp one two'
    same "$(<two)" 1
}

@test "prune removes a workspace's old conversations, but not while a run has them" {
    export XDG_STATE_HOME=$ROOT/state
    use_shell
    start "$WRAPPER" "${PLAINLY[@]}" -- sh -c 'touch started; until test -e go; do sleep 0.05; done' </dev/null
    eventually test -e started
    tallybox prune --older-than 0
    same "$(find "$XDG_STATE_HOME/tallybox/conversations" -name sessions | wc -l)" 1
    touch go
    finishes 0
    tallybox prune --older-than 1
    same "$(find "$XDG_STATE_HOME/tallybox/conversations" -name sessions | wc -l)" 1
    tallybox prune --older-than 0
    same "$(ls "$XDG_STATE_HOME/tallybox/conversations")" ''
}

@test "neither a check nor another ceiling's run gets at the conversations" {
    use_shell --accept 'touch /tallybox/agent/.codex/sessions/by-check; true' --allow-no-changes
    inside 'touch "$CODEX_HOME/sessions/by-run"' </dev/null
    same "$(inside 'ls "$CODEX_HOME/sessions"' </dev/null)" by-run
    jq -n --argjson grant "$(grant "$WS" write)" \
        '{version: 1, boundary: {grants: [$grant]}, provider: {api: "openai"}}' >"$ROOT/ceiling.json"
    wrap --ceiling "$ROOT/ceiling.json"
    same "$(inside 'ls "$CODEX_HOME/sessions"; echo none' </dev/null)" none
    start_refused exceeds_ceiling attachments --image="$ROOT/ceiling.json"
}

@test "wrapped runs share a workspace with each other, and not with another agent's direct run" {
    use_shell
    start "$WRAPPER" "${PLAINLY[@]}" -- sh -c 'touch started; until test -e go; do sleep 0.05; done' </dev/null
    eventually test -e started
    run -125 tallybox run --agent codex --prompt Work. --stage off
    contains "$output" workspace_busy
    inside 'touch go' </dev/null
    finishes 0
}

# start_turn FLAGS...: Claude Code, with its input open. $PID is the wrapper, and fd 7 its stdin.
start_turn() {
    wrap "$@"
    mkfifo "$ROOT/input"
    exec 7<>"$ROOT/input"
    start sh -c 'exec "$@" <"$0/input" >"$0/stdout" 2>"$0/stderr" 7>&-' "$ROOT" "$WRAPPER" --verbose \
        --input-format stream-json --output-format stream-json --model "$MODEL" --permission-mode bypassPermissions
    say
}

say() {
    echo '{"type": "user", "message": {"role": "user", "content": "Work."}}' >&7
}

has_result() {
    grep -q '"type":"result"' "$ROOT/stdout"
}

@test "after the last result, only SIGINT cancels the check and the landing" {
    for signal in TERM HUP KILL INT; do
        use_lane claude-code
        rm -rf "$ROOT/input" "$ROOT/stdout" "$ROOT/receipts"
        serve '[{run: "echo made >new"}, {text: "Done."}]'
        start_turn --stage apply --accept 'sleep 0.2'
        eventually has_result
        kill -s $signal "$PID"
        nth_receipt 1
        if [[ $signal == INT ]]; then
            ended cancelled cancelled
            [ ! -e new ]
        else
            ended succeeded null
            eventually test -e new
        fi
    done
}

@test "a hang-up during a later turn lands nothing" {
    use_lane claude-code
    serve '[{run: "echo made >new"}, {text: "Done."}, {run: "touch \($out)/busy; sleep 60"}]'
    start_turn --stage apply --write "$OUT"
    eventually has_result
    say
    eventually test -e "$OUT/busy"
    kill -TERM "$PID"
    finishes 143
    nth_receipt 1
    ended cancelled cancelled
    [ ! -e new ]
}

@test "a turn that failed does not count against a later one" {
    use_lane claude-code
    serve '[{status: 403, message: "Not now."}, {text: "Done."}]'
    start_turn
    eventually has_result
    contains "$(<"$ROOT/stdout")" "Not now."
    say
    exec 7>&-
    finishes 0
    nth_receipt 1
    same "$(field .agent.result)" Done.
}

@test "the wrapper's model, servers and refusal of subagents hold whatever the client chooses" {
    use_lane claude-code
    serve '[{text: "Done."}]'
    wrap --model "$MODEL" --delegation deny
    ask
    same "$(mock_requests '[.[-1].body.tools[].name | select(IN("Agent", "WebSearch", "Bash"))]')" '["Bash"]'
    MODEL=claude-opus-5-6 run ask
    latest_receipt
    same "$(field .outcome)" rejected
    same "$(mock_requests length)" 1
}

@test "without namespaces, conversations and attachments work too" {
    use_lane codex
    serve '[{text: "First answer."}, {text: "{}"}]'
    wrap --external-owner test
    ask
    echo '{"type": "object", "description": "From outside."}' >"$OUT/schema.json"
    ask --output-schema "$OUT/schema.json" resume "$(field .agent.session_id)"
    same "$(field .boundary.kind)" external
    contains "$(told)" "First answer."
    contains "$(told)" "From outside."
}

@test "a wrapper that was edited runs as edited, and a mistake in it is named with its line" {
    use_shell --timeout 100
    sed -i 's/"wall_seconds":.*100/"wall_seconds": 0.5/' "$WRAPPER"
    run -124 inside 'sleep 60' </dev/null
    sed -i '5s/,$//' "$WRAPPER"
    run -125 "$WRAPPER" exec </dev/null
    contains "$output" "$WRAPPER: line 6"
}

@test "a contract may be wrapped by hand, but only then has arguments" {
    use_lane codex
    run -0 --separate-stderr box_contract \
        '{agent: {lane: "codex", wrapped: true, arguments: ["sandbox", "-P:danger-full-access", "cat"]}}' <<<through
    same "$output" through
    run -125 box_contract '{agent: {lane: "codex", prompt: "Work.", arguments: ["--cd", "/"]}}'
    refused invalid_contract "/agent/arguments: this is for a wrapped CLI"
    run -125 box --refuse cancelled:No -- true
    refused invalid_contract "--refuse takes"
}

@test "a stored wrapper starts, and finds the conversations where they were stored" {
    use_lane codex
    WRAPPER=$ROOT/stored RECEIPTS=$ROOT/receipts
    sed -e "s|/usr/bin/tallybox|$TALLYBOX_PREFIX/bin/tallybox|; s|/srv/receipts|$RECEIPTS|" \
        -e "s|/usr/bin/codex|$AGENTS/codex/node_modules/.bin/codex|" \
        "$TESTS/samples/0.2/wrapped/codex-boxed" | install /dev/stdin "$WRAPPER"
    # The directory's name is a digest of the workspace, and of the ceiling, which is none.
    local name
    name=codex-$(printf '+%s\0-' "$WS" | sha256sum | head -c 32)
    install -D /dev/stdin "$XDG_STATE_HOME/tallybox/conversations/$name/sessions/kept" <<<stored
    inside 'cp "$CODEX_HOME/sessions/kept" .' </dev/null
    same "$(<kept) $(field .outcome)" 'stored succeeded'
}

@test "a wrapped run that leaves git alone starts no git to compare the tree" {
    use_shell
    make_repository "$WS"
    inside 'touch new' </dev/null
    same "$(field .git.dirty)" null
    inside 'git add new && git -c user.name=A -c user.email=a@example.invalid commit -qm New' </dev/null
    same "$(field .git.dirty)" false
}

@test "asking about the sign-in needs no check, and can write nothing" {
    use_lane claude-code
    wrap --stage apply --accept false
    "$WRAPPER" auth status --json </dev/null | jq -e .loggedIn
    nth_receipt 1
    same "$(field '[.outcome, .stage, .acceptance]')" '["succeeded",null,null]'
    same "$(field ".boundary.grants[] | select(.path == \"$WS\").access")" read
}

@test "a resume waits for a run whose client has closed it, and not for one that goes on" {
    use_shell
    local id=00000000-0000-0000-0000-000000000001 first
    local script="echo '{\"id\":1,\"result\":{\"thread\":{\"id\":\"$id\"}}}'; cat; sleep 1.5"
    mkfifo "$ROOT/input"
    exec 7<>"$ROOT/input"
    start sh -c 'exec "$@" <"$0/input" >"$0/first" 2>&1 7>&-' "$ROOT" "$WRAPPER" "${PLAINLY[@]}" -- sh -c "$script"
    eventually grep -q $id "$ROOT/first"
    first=$(sed -n 's/^tallybox: run //p' "$ROOT/first")
    # The two words after `true` only tell the wrapper what is resumed.
    "$WRAPPER" "${PLAINLY[@]}" true resume $id </dev/null 2>"$ROOT/stderr" 7>&-
    latest_receipt
    same "$(field .agent.continues)" null
    exec 7>&-
    "$WRAPPER" "${PLAINLY[@]}" true resume $id </dev/null 2>"$ROOT/stderr"
    latest_receipt
    same "$(field .agent.continues)" "$first"
}

@test "a direct run does not take the commits of a staged one, whose files it lacks" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "touch one; git add one; git -c user.name=A -c user.email=a@example.invalid commit -qm One"},
        {text: "First."}, {run: "git log -1 --format=%s >log"}, {text: "Second."}]'
    wrap --stage keep
    ask
    wrap
    ask resume "$(field .agent.session_id)"
    same "$(<log)" Start
}

@test "a CLI that exits with status 0 during a turn does not succeed" {
    use_shell
    run -123 inside "echo '{\"type\":\"thread.started\",\"thread_id\":\"t\"}'" </dev/null
    latest_receipt
    ended rejected result_missing
}

@test "a file of settings loses the key, another file with the key is refused, and a dummy key is a word" {
    use_lane claude-code
    serve '[{run: "cat /tallybox/attachments/*/* /proc/[0-9]*/cmdline >seen; true"}, {text: "Done."}]'
    wrap
    jq -n --arg key "$REAL_KEY" '{env: {ANTHROPIC_API_KEY: $key, MARK: "settings-are-here"}}' >"$OUT/settings.json"
    ask --settings "$OUT/settings.json"
    grep -q settings-are-here seen
    run -1 grep "$REAL_KEY" seen
    run -125 ask --append-system-prompt-file "$OUT/settings.json"
    contains "$output" "holds the provider's key"

    ANTHROPIC_API_KEY=test PROMPT='Make the test pass.' ask
    contains "$(told)" "Make the test pass."
}

@test "settings that a hidden file holds are not passed as text" {
    use_lane claude-code
    echo '{"token": "s3cret-value"}' >hidden.json
    ln -s hidden.json link.json
    wrap --deny hidden.json
    for file in hidden.json link.json; do
        run -125 ask --settings $file
        contains "$output" "hidden.json"
    done
    run -1 grep -r s3cret-value "$XDG_STATE_HOME" "$RECEIPTS"
}

@test "a client that asks for another platform is refused, and not sent to this one" {
    use_lane claude-code
    wrap
    CLAUDE_CODE_USE_BEDROCK=1 run -125 ask
    contains "$output" "--platform bedrock"
}

@test "a slash command as the last turn keeps the work before it" {
    use_lane claude-code
    serve '[{run: "echo made >new"}, {text: "Done."}]'
    start_turn --stage apply
    eventually has_result
    echo '{"type": "user", "message": {"role": "user", "content": "/context"}}' >&7
    exec 7>&-
    finishes 0
    same "$(grep -c '"type":"result"' "$ROOT/stdout") $(<new)" '2 made'
}

@test "later turns of a staged conversation may only read, or only talk" {
    use_lane codex
    make_repository "$WS"
    serve '[{run: "echo 1 >one"}, {text: "Made."}, {run: "cat one; touch two"}, {text: "Read."},
        {run: "cp one three"}, {text: "Made."}, {text: "Talked."}]'
    wrap --stage apply --accept 'test -e three'
    run -123 ask
    latest_receipt
    local session
    session=$(field .agent.session_id)
    ask --sandbox read-only resume "$session"
    same "$(field '[.stage.files, .acceptance]') $(ls)" '[[],null] calc.py'
    contains "$(jq -r .item.aggregated_output "$ROOT/stdout")" $'1\ntouch: cannot touch'
    ask resume "$session"
    same "$(echo *)" 'calc.py one three'
    ask resume "$session"
}

@test "a rule about some requests leaves the others alone" {
    use_lane codex
    jq '.name = "mine" | .wrapping.rules += [{members: ["/a"], requests: ["one"], becomes: "new"}]' \
        "$TALLYBOX_PREFIX/share/tallybox/policies/lanes/codex/lane.json" >"$OUT/mine.json"
    WRAPPER=$OUT/boxed
    tallybox wrap "$WRAPPER" --agent "$OUT/mine.json"
    same "$(jq -nc '{method: ("one", "two"), a: "old"}' | through_rules | jq -r .a | xargs)" 'new old'
}

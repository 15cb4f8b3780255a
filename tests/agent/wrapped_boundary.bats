#!/usr/bin/env bats
# What a client's arguments, messages and variables can do to a wrapper's boundary.
# shellcheck disable=SC2016,SC2030,SC2031,SC2153,SC2154

load ../support/common
load ../support/wrapped_shell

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

@test "a file's settings take effect, and reach no process's arguments and no stored file" {
    use_lane claude-code
    wrap
    jq -n '{env: {TOKEN: "s3cret-value"}, sandbox: {enabled: true, failIfUnavailable: true}}' |
        tee "$OUT/a=b.json" >here.json
    for option in "--settings $OUT/a=b.json" "--settings=$OUT/a=b.json" "--settings here.json"; do
        serve '[{run: "echo $TOKEN >token; cat /proc/[0-9]*/cmdline >arguments; true"}, {text: "Done."}]'
        rm -f token arguments
        read -ra words <<<"$option"
        ask "${words[@]}"
        same "$(<token)" s3cret-value
        grep -q -e --settings arguments
        run -1 grep s3cret-value arguments
    done
    run -1 grep -r s3cret-value "$XDG_STATE_HOME" "$RECEIPTS"
}

@test "settings that a hidden file holds are not passed as text" {
    use_lane claude-code
    serve '[{text: "Done."}]'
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
    serve '[{text: "Done."}]'
    wrap
    CLAUDE_CODE_USE_BEDROCK=1 run -125 ask
    contains "$output" "--platform bedrock"
}

@test "a rule about some requests leaves the others alone" {
    use_lane codex
    jq '.name = "mine" | .wrapping.rules += [{members: ["/a"], requests: ["one"], becomes: "new"}]' \
        "$TALLYBOX_PREFIX/share/tallybox/policies/lanes/codex/lane.json" >"$OUT/mine.json"
    WRAPPER=$OUT/boxed
    tallybox wrap "$WRAPPER" --agent "$OUT/mine.json"
    same "$(jq -nc '{method: ("one", "two"), a: "old"}' | through_rules | jq -r .a | xargs)" 'new old'
}

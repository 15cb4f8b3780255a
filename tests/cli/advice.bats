#!/usr/bin/env bats
# Notices and advice point at what mends the matter.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents

use_cursor() {
    share_qualifications
    use_stand_in cursor
    tallybox qualify cursor --live >/dev/null
    AGENT=(--agent cursor --model "$MODEL")
}

@test "input that is piped to an agent and not sent gets a notice, however late it comes" {
    use_cursor
    run -0 --separate-stderr box "${AGENT[@]}" --prompt Review. <<<'a diff'
    same "$output" Review.
    contains "$stderr" '--prompt-file -'
    run -0 --separate-stderr box "${AGENT[@]}" --stage off --prompt "Run \`$WAITER\`." \
        < <(eventually test -e ready && echo 'a diff' && touch go)
    contains "$stderr" '--prompt-file -'
    run -0 --separate-stderr box "${AGENT[@]}" --prompt Review. --prompt-file - <<<'a diff'
    same "$stderr" ''
}

@test "an empty prompt file gets a notice" {
    use_cursor
    run -0 box "${AGENT[@]}" --prompt Review. --prompt-file - </dev/null
    contains "$output" 'stdin is empty'
}

@test "a Latin-1 byte in a prompt is replaced, with a notice" {
    use_cursor
    run -0 --separate-stderr box "${AGENT[@]}" --prompt-file - < <(printf '+caf\xe9 \xc3\xa9')
    same "$output" $'+caf\xef\xbf\xbd \xc3\xa9'
    contains "$stderr" 'U+FFFD for 1 of its bytes'
}

@test "a virtualenv outside the boundary gets a notice, whose flag mends it" {
    python3 -m venv --without-pip "$ROOT/venv"
    PATH=$ROOT/venv/bin:$PATH
    local ask='import sys; print(sys.prefix)'
    run -0 box -- python3 -c "$ask"
    contains "$output" "inside python3 is /usr/bin/python3; to keep yours, add --read $ROOT/venv"
    run -0 box -- sh -c 'python3 -c "$0"' "$ask"
    contains "$output" "--read $ROOT/venv"
    run -0 box --read "$ROOT/venv" -- python3 -c "$ask"
    same "$output" "$ROOT/venv"
}

@test "a hidden program gets a notice only if another takes its name, with its policy if it has one" {
    mkdir -p "$HOME/.pyenv/shims" "$HOME/bin"
    ln -s /bin/true "$HOME/bin/only-mine" && ln -s /bin/cat "$HOME/bin/cat"
    PATH=$HOME/bin:$HOME/.pyenv/shims:$PATH
    run -0 box -- true
    same "$output" ''
    cp /bin/true "$HOME/.pyenv/shims/python3" && cp /bin/true "$HOME/bin/tsort"
    run -0 box -- true
    contains "$output" 'add --include python'
    contains "$output" "inside tsort is /usr/bin/tsort; to keep yours, add --read $HOME/bin"
}

@test "a toolchain's program without its policy suggests --include" {
    mkdir -p "$HOME/.cargo/bin"
    cp /bin/true "$HOME/.cargo/bin/cargo"
    PATH=$HOME/.cargo/bin:$PATH
    run box -- cargo test
    refused boundary_required '--include rust'
    box --include rust -- cargo test

    echo '{"scripts": {"test": "sleep 1"}}' >package.json
    run -123 box -- npm test
    contains "$output" '--include node'
    box --include node -- npm test
}

@test "a task without --prompt suggests it" {
    run box --agent claude-code 'Fix it'
    refused invalid_contract 'goes after --prompt'
    run box --agent claude-code --model m Fix the test
    refused invalid_contract 'goes after --prompt'
}

@test "verify takes a run's id" {
    box -- true
    run -0 tallybox verify "$(field .run_id)"
    same "$(jq -r .run_id <<<"$output")" "$(field .run_id)"
    run -2 tallybox verify no-such-run
}

@test "init --from gives a committed contract its own prompt, limit and rules" {
    printf '\xef\xbb\xbf{"version": 1, "id": "review",\r\n"agent": {"lane": "pi", "model": "m", "prompt": "Old."},
        "boundary": {"deny": [".env"]}, "limits": {"wall_seconds": 60, "tokens": 5}}' >base.json
    run -0 tallybox init --from base.json --prompt New. --timeout 9 --deny key
    same "$(jq -c '[.id, .agent.prompt, .limits, .boundary.deny]' <<<"$output" | jq -cS)" \
        '["review","New.",{"tokens":5,"wall_seconds":9},[".env","key"]]'
    run box base.json --timeout 9
    refused invalid_contract 'init --from'

    tallybox init --timeout 60 -- false >plain.json
    run -0 box - < <(tallybox init --from plain.json -- echo replaced)
    same "$output" replaced
}

@test "the flags of an agent and its provider set their fields" {
    run -0 tallybox init --agent claude-code --interactive --skills a --skills b --delegation allow \
        --on-usage-mismatch record --model-alias routed=m --client-tool grep_1 --allow-incomplete-usage
    same "$(jq -cS .agent <<<"$output")" \
        '{"delegation":"allow","interactive":true,"lane":"claude-code","on_usage_mismatch":"record","skills":["a","b"]}'
    same "$(jq -cS .provider <<<"$output")" \
        '{"aliases":{"routed":"m"},"allow_incomplete_usage":true,"client_tools":["grep_1"]}'
    run box --agent claude-code --prompt p --model-alias m
    refused invalid_contract '--model-alias takes NAME_IN_REPLY=MODEL'
    run box --delegation allow -- true
    refused invalid_contract '--delegation is for an agent'
}

@test "init --from names what is wrong with its input" {
    for text in '[1]' '{"version": 1,}' '{"version": 1, "command": ["true"], "boundary": {"deny": 1}}' \
        '{"version": 1, "command": ["true"], "boundary": "b.json"}'; do
        run -125 --separate-stderr tallybox init --from - --deny x <<<"$text"
        same "$output" ''
        contains "$stderr" invalid_contract
    done
}

@test "--accept is a shell command, and a check that checks nothing is named" {
    box --accept 'test -e made && true' -- touch made
    run -123 box --accept 'seq 30; exit 4' -- true
    run -0 tallybox show
    contains "$output" "failed (exit 4): seq 30; exit 4"
    contains "$output" '| 30'
    run box --accept ' ' -- true
    refused invalid_contract 'would always pass'
    run -0 box_contract '{command: ["true"], accept: {}}'
    contains "$output" 'checks nothing'
}

@test "hosts that the external kind cannot keep to get a notice" {
    run -0 box_contract '{command: ["true"], boundary: {kind: "external", network: ["example.com"]}}' \
        --external-owner me
    contains "$output" 'does not keep the command to the hosts'
}

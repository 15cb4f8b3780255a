#!/usr/bin/env bats
# A repository's tallybox.json widens nothing until the user has trusted it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/task

setup() {
    common_setup
    pretend_cli
}

@test "each kind of excess is refused in plain words, and accepted by trust" {
    while IFS='|' read -r object words; do
        settings "$object"
        untrusted "$words"
        contains "$output" 'run `tallybox trust`'
        run -0 tallybox trust
        contains "$output" "$words"
        lacks "$(task x --print 2>&1)" untrusted_project
        tallybox trust --revoke
    done <<END
{boundary: {grants: [{path: ".env", access: "read"}]}}|read "$WS/.env"
{boundary: {grants: [{path: ".github/workflows", access: "write"}]}}|read and write "$WS/.github/workflows"
{boundary: {grants: [{path: "~/socket", access: "connect"}]}}|connect to the socket "~/socket"
{boundary: {network: ["a.test"]}}|reach "a.test"
{boundary: {kind: "bypass"}}|weaken the sandbox to the kind "bypass"
{boundary: {services: {s: {url: "https://a.test", key_env: "TOKEN"}}}}|use the service s: {"key_env":"TOKEN"
{boundary: {publish: [{port: 2000}]}}|listen on the host
{boundary: {features: ["debug"]}}|kernel feature "debug"
{boundary: "../b.json"}|take its boundary from "$ROOT/b.json"
{setup: {command: ["true"], network: ["a.test"]}}|let the set-up reach "a.test"
{requires: {grants: [{path: ".env", access: "read"}]}}|even if it is a credential: {"access":"read","path":"$WS/.env"}
{requires: {features: ["debug"]}}|set /requires/features to ["debug"]
{pass_env: ["TOKEN"]}|see your variable "TOKEN"
{env: {BASH_ENV: "x"}}|set the variable BASH_ENV
{provider: {url: "https://a.test"}}|where your key and code go: {"url":"https://a.test"}
{provider: {key_env: "OTHER"}}|"key_env":"OTHER"
{provider: {key_file: "k"}}|"key_file":"$WS/k"
{provider: {api: "anthropic"}}|"api":"anthropic"
{provider: {platform: "bedrock"}}|"platform":"bedrock"
{provider: {project: "p"}}|"project":"p"
{provider: {server_tools: true}}|run tools at the provider
{provider: {client_tools: ["t"]}}|tools of the type "t"
{provider: {aliases: {a: "b"}}}|by the alias a
{provider: {prices: {m: {input: 0, output: 0}}}}|its own price for m
{agent: {lane: "./lane.json"}}|by the lane "$WS/lane.json"
{agent: {lane: "cursor"}}|give it your key, by the lane "cursor"
{agent: {executable: "other"}}|run as the agent's CLI "other"
{agent: {state: "s"}}|keep conversations in "$WS/s"
{agent: {mcp: {m: {command: ["x"]}}}}|use the MCP server m
{agent: {skills: ["s"]}}|the directory "$WS/s"
{agent: {instructions: [".env"]}}|send the model the file "$WS/.env"
{agent: {output_schema: "secrets.json"}}|send the model the file "$WS/secrets.json"
{agent: {delegation: "allow"}}|start subagents
{agent: {interactive: true}}|set /agent/interactive to true
{links: {l: "/opt"}}|link to l: "/opt"
{cwd: ".."}|start in "$ROOT"
{stage: "off"}|edit the workspace directly
{observe: []}|leave commands unrecorded
{record_changes: false}|set /record_changes to false
{accept: {command: ["true"], pristine: []}}|change the check's own files
{accept: {command: ["true"], rounds: 4}}|more rounds than 3: 4
{limits: {wall_seconds: null}}|lift the limit wall_seconds: null
{limits: {processes: 4097}}|lift the limit processes: 4097
END
    settings '{boundary: {include: ["rust"]}}'
    run -125 env PATH="$OUT/bin" "$TALLYBOX_PREFIX/bin/tallybox" task x --print </dev/null
    contains "$output" 'not on PATH keeps in your home: "rust"'
    [ ! -e "$HOME/.local/state/tallybox/runs" ]
}

@test "what task would do anyway, or less, needs no trust" {
    settings '{"$schema": "x", id: "x", stdin: "closed", cwd: "sub", env: {CI: "1"}, pass_env: [], stage: "keep",
        observe: ["commands", "denials"], record_changes: true, requires: {network: ["a.test"]},
        agent: {lane: "claude-code", model: "m", effort: "high", max_turns: 9, instructions: [], output_schema: {},
            delegation: "deny", interactive: false},
        boundary: {kind: "managed", policy: "read-only", include: ["python", "caches"], deny: ["~/.ssh", {glob: "*.db"}],
            protect: ["Makefile"], git: "read-only", on_blocked: "reject", network: []},
        provider: {models: ["m"], server_tools: false}, limits: {wall_seconds: 3600, cost_usd: 50, tokens: null},
        setup: {command: ["make"], inputs: ["lock"]}, accept: {command: ["make"], rounds: 3, require_changes: false}}'
    same "$(shown .boundary.on_blocked x)" '"reject"'
    same "$(tallybox trust)" "$WS/tallybox.json needs no trust."
}

@test "a harmless field that names a credential does not show it to the run" {
    make_project
    echo KEY=made-up-value >.env
    export ANTHROPIC_BASE_URL=http://127.0.0.1:9
    for object in '{}' '{boundary: {protect: [".env"]}}' '{boundary: {deny: [{glob: "!.env"}]}}' \
        '{boundary: {policy: "read-only"}}' '{setup: {command: ["true"], inputs: [".env"]}}'; do
        settings "$object"
        shown 'del(.agent) | .command = ["cat", ".env"] | .provider = {api: "anthropic"}' x >"$ROOT/contract.json"
        run box "$ROOT/contract.json"
        lacks "$output" made-up-value
        [[ $output == *"hid 1 untracked file"* || $(field .reason) == boundary_* ]]
    done
}

@test "trust survives an edit that takes away or is harmless, but not one that adds, nor a copy" {
    settings '{boundary: {network: ["a.test", "b.test"], grants: [{path: "x", access: "read"}]}}'
    tallybox trust
    settings '{id: "x", boundary: {network: ["b.test"], grants: [{access: "read", scope: "subtree", path: "./x"}]}}'
    task x --print
    cp tallybox.json "$OUT"
    untrusted "tallybox trust $OUT/tallybox.json\`" --workspace "$OUT"
    settings '{boundary: {network: ["a.test", "c.test"]}, setup: {command: ["true"], network: ["b.test"]}}'
    untrusted 'asks to reach "c.test"; let the set-up reach "b.test".'
    run -1 tallybox trust --show
    contains "$output" $'is trusted to:\n  reach "a.test"\n'"$WS/tallybox.json is not trusted to:"
    untrusted c.test
}

@test "the command that a refusal names accepts that excess, wherever the file is" {
    make_project
    mkdir "$OUT/a b"
    for row in "$WS|$WS/tallybox.json|" "$WS/sub|$WS/tallybox.json|" "$OUT|$WS/tallybox.json|--workspace=$WS/sub" \
        "$WS|$OUT/a b/tallybox.json|--from=$OUT/a b/tallybox.json" "$WS|$WS/-x.json|--from=-x.json" \
        "$WS/sub|$WS/tallybox.json|--from=../tallybox.json"; do
        IFS='|' read -r here file flag <<<"$row"
        settings '{boundary: {grants: [{path: "x", access: "read"}]}}' "$file"
        cd "$here"
        untrusted read ${flag:+"$flag"}
        command=$(cut -d '`' -f 2 <<<"$output")
        eval "$command"
        task x --print ${flag:+"$flag"}
        eval "$command --revoke"
        rm "$file"
    done
}

@test "a trusted address gets no other key, and a trusted key no other address" {
    trusted='{agent: {lane: "claude-code"}, provider: {url: "https://a.test", key_env: "OTHER"}}'
    settings "$trusted"
    tallybox trust
    for edit in 'del(.provider.key_env)' 'del(.provider.url)' '.agent.lane = "codex"'; do
        settings "$trusted | $edit"
        untrusted "where your key and code go"
    done
    settings "$trusted | del(.provider)"
    task x --print
}

@test "trust covers where a symlink leads, and what a lane or boundary file says" {
    mkdir docs
    ln -s docs link
    echo '{}' | tee lane.json >"$OUT/boundary.json"
    ln -s "$HOME" away
    for row in '{agent: {skills: ["\($ws)/away"]}}|ln -sfn "$OUT" away' \
        '{agent: {skills: ["link"]}}|ln -sfn "$OUT" link' '{agent: {instructions: ["\($ws)/link/x"]}}|ln -sfn docs link' \
        '{agent: {lane: "lane.json"}}|echo >>lane.json' '{boundary: "\($out)/boundary.json"}|echo >>"$OUT/boundary.json"'; do
        settings "${row%|*}"
        tallybox trust
        task x --print
        eval "${row#*|}"
        untrusted "asks to"
    done
}

@test "a path that leads to a name that is not UTF-8 is still excess" {
    touch $'caf\xe9'
    ln -s $'caf\xe9' link
    settings '{agent: {output_schema: "link"}}'
    untrusted "send the model the file"
}

@test "--save trusts the user's flags, and never what an untrusted file held" {
    settings '{boundary: {network: ["theirs.test"]}}'
    before=$(<tallybox.json)
    run -125 task --save --allow mine.test
    contains "$output" 'untrusted_project: tallybox.json asks to reach "theirs.test"'
    same "$(<tallybox.json)$(tallybox trust --list)" "$before"
    tallybox trust
    task --save --allow mine.test
    same "$(shown .boundary.network x)" '["theirs.test","mine.test"]'
}

@test "trust can be listed and withdrawn, also once the project is gone" {
    task --save --allow a.test
    same "$(tallybox trust --list)" "$WS/tallybox.json is trusted to:"$'\n  reach "a.test"'
    tallybox trust --revoke .
    untrusted a.test
    run -1 tallybox trust --revoke
    run -2 tallybox trust --revoke --show
    tallybox trust tallybox.json
    cd "$OUT" && rm -r "$WS"
    tallybox trust --revoke "$WS/tallybox.json"
    same "$(tallybox trust --list)" ""
}

@test "no run can read or write the trust, and a damaged record trusts nothing" {
    task --save --allow a.test
    record=$(echo "$HOME"/.local/state/tallybox/trusted/*)
    before=$(<"$record")
    box --write "$HOME" -- sh -c '! cat "$0" && ! echo x >"$0"' "$record"
    tallybox prune --older-than 0
    same "$(<"$record")" "$before"
    for text in '{' "$(jq '.version = 2' "$record")" '{"version": 1, "accepted": 1}'; do
        echo "$text" >"$record"
        untrusted a.test
    done
}

@test "much excess, or hostile text in it, still gives a short and inert refusal" {
    settings '{env: {"\u001b[2J\n": "\u202e"}, boundary: {network: [range(20000) | "h\(.).test"]}}'
    untrusted 'more that `tallybox trust --show` lists. If you agree, run `tallybox trust`'
    lacks "$output" $'\e'
    same "${#lines[@]}" 1
    same "$(timeout 20 tallybox trust | tr -d '\033' | grep -c 'x1b\|reach')" 20001
    timeout 20 tallybox task x --print </dev/null >/dev/null
}

@test "a stored tallybox.json and its trust still open" {
    cp "$TESTS/samples/0.2/project/tallybox.json" .
    untrusted packages.example.com
    name=$(printf %s "$WS/tallybox.json" | sha256sum | cut -c -64)
    sed "s|/srv/project|$WS|" "$TESTS/samples/0.2/project/trusted.json" |
        install -D /dev/stdin "$HOME/.local/state/tallybox/trusted/$name.json"
    same "$(shown '[.setup.network, .provider.url]' x)" '[["packages.example.com"],"https://gateway.example.com"]'
}

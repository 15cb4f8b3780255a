#!/usr/bin/env bats
# tallybox.json: how `task` finds, reads and saves it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154,SC2088

load ../support/common
load ../support/task

setup() {
    common_setup
    pretend_cli
}

fits_schema() {
    python3 -B -c 'import json, sys, jsonschema
jsonschema.Draft202012Validator(json.load(open(sys.argv[1]))).validate(json.load(open(sys.argv[2])))' \
        "$TALLYBOX_PREFIX/share/tallybox/project.schema.json" "$1"
}

@test "--save writes only the user's choices, runs nothing, and later tasks start from them" {
    run -0 tallybox task --save --setup 'npm ci' --setup-allow packages.example.com \
        --accept 'npm test' --cost-usd 2 <<<'not a prompt'
    contains "$output" "saved tallybox.json; it is trusted here"
    same "$(jq -cS . tallybox.json)" '{"accept":{"command":["sh","-c","npm test"]},"limits":{"cost_usd":2},"setup":{"command":["sh","-c","npm ci"],"network":["packages.example.com"]},"version":1}'
    fits_schema tallybox.json
    same "$(ls -A)" tallybox.json
    [ ! -e "$HOME/.local/state/tallybox/runs" ]
    same "$(shown '[.stage, .accept.rounds, .limits, .setup.network, (.boundary.include | index("caches"))]' x)" \
        '["apply",3,{"cost_usd":2},["packages.example.com"],null]'
    run -0 task --print
    contains "$output" "settings from tallybox.json"
    same "$(shown '[.setup, .accept]' x --from /dev/null)" '[null,null]'
}

@test "a flag replaces the file's value, adds to its list, and displaces what cannot stand beside it" {
    settings '{agent: {lane: "claude-code", model: "a"}, env: {CI: "1"}, boundary: {deny: ["a"]},
        accept: {command: ["true"], rounds: 2}, provider: {url: "http://gateway.test", key_env: "K"}}'
    tallybox trust
    same "$(shown '[.agent.model, .boundary.deny, .accept.rounds]' x --model b --deny b --deny a)" '["b",["b","a"],2]'
    same "$(shown '[.env, .pass_env]' x --env CI)" '[{},["CI"]]'
    same "$(shown '.provider | [.key_env, .keyless]' x --keyless)" '[null,true]'
    same "$(shown .accept.rounds --interactive)" null
    same "$(shown '[.agent.model, .provider.url, .provider.key_env]' x --agent codex)" '[null,null,null]'
    contains "$(task x --print --agent codex 2>&1)" "leaving out what was set for claude-code: model, provider"
    same "$(shown '[.stage, .agent.model]' x --tries 2 --agent claude-code)" '["keep","a"]'
    settings '{stage: "off"}'
    tallybox trust
    run -125 task x --tries 2
    contains "$output" "a copy of its own"
    settings '{boundary: "../boundary.json"}'
    tallybox trust
    same "$(shown .boundary x)" '"../boundary.json"'
    run -125 task x --allow a.test
    contains "$output" "cannot alter the boundary file"
}

@test "saving again keeps the file's other settings, their order and its mode" {
    settings '{"$schema": "x", limits: {tokens: 5}, id: "mine", boundary: {deny: ["a"]}}'
    chmod 664 tallybox.json
    umask 077
    task --save --deny b --tokens 6
    first=$(<tallybox.json)
    same "$(jq -c . tallybox.json)" '{"version":1,"$schema":"x","limits":{"tokens":6},"id":"mine","boundary":{"deny":["a","b"]}}'
    task --save --deny b --tokens 6
    same "$(<tallybox.json) $(stat -c %a tallybox.json)" "$first 664"
}

@test "--save writes portable paths, and neither a prompt nor a workspace" {
    make_project
    touch prompt.txt
    cd "$OUT"
    task --save --print x --prompt-file prompt.txt --workspace "$WS/sub" --read "$WS/sub/b" --read "$WS/a" \
        --read "$HOME/notes" --read /opt --deny "$WS/sub/~" --agent "$WS/sub/lane" >printed
    same "$(jq -cS '[keys, .agent, [.boundary.grants[].path], .boundary.deny]' "$WS/sub/tallybox.json")" \
        '[["agent","boundary","version"],{"lane":"./lane"},["b","../a","~/notes","/opt"],["./~"]]'
    same "$(jq -c '[.agent.prompt, .workspace]' printed)" "[\"x\",\"$WS/sub\"]"
}

@test "--save refuses a secret, a mistake and a flag that it cannot keep, and writes nothing" {
    export NPM_TOKEN=made-up-Secret-1
    for row in '--env=DB=postgres://u:Secret@db|--env' "--env=NPM_TOKEN --accept=./check=$NPM_TOKEN|\${NPM_TOKEN}" \
        '--include=nod|did you mean "node"' '--timeout=-1|/limits/wall_seconds' '--ceiling=c|cannot be saved' \
        '--tries=2|cannot be saved' '--from=/dev/null|needs a file' '--continue|drop --save'; do
        read -ra words <<<"${row%|*}"
        run -125 task --save "${words[@]}"
        contains "$output" "${row#*|}"
        lacks "$output" Secret
        same "$(ls -A)" ""
    done
    task --save --env NPM_TOKEN --env NODE_ENV=test
    same "$(jq -c '[.pass_env, .env]' tallybox.json)" '[["NPM_TOKEN"],{"NODE_ENV":"test"}]'
}

@test "--save leaves a file as it is if the result would be too large to read" {
    jq -nc '{version: 1, boundary: {deny: [range(100000) | tostring]}}' >tallybox.json
    before=$(cksum tallybox.json)
    run -125 task --save --model m
    contains "$output" "would be larger than the limit"
    same "$(cksum tallybox.json)" "$before"
}

@test "--from names another file, which a run cannot change either" {
    settings '{id: "usual"}'
    task --save --from other.json --model b --allow a.test
    same "$(shown '[.id, .agent.model, .boundary.protect]' x --from other.json)" '[null,"b",["other.json"]]'
    run -125 task x --from absent.json
    contains "$output" "cannot read absent.json"
}

@test "below a repository's root, the root's file still means the same files" {
    make_project
    settings '{boundary: {deny: ["sub/b", "./a", {glob: "/sub/x"}, {glob: "*.key"}, {glob: "/other/y"}, {glob: "!s*/z"}],
        grants: [{path: "../out", access: "read"}]}, accept: {command: ["true"], pristine: ["a", "sub/t"]},
        setup: {command: ["true"], inputs: ["sub/lock"]}}'
    tallybox trust
    cd sub
    same "$(shown '[.workspace, .boundary.deny, .boundary.grants[0].path, .accept.pristine, .setup.inputs]' x)" \
        '[null,["b","../a",{"glob":"/x"},{"glob":"*.key"},{"glob":"!/z"}],"../../out",["t"],["/lock"]]'
    contains "$(task --print 2>&1)" "settings from ../tallybox.json, but the workspace is only sub"
    before=$(<../tallybox.json)
    run -125 task --save --from ../tallybox.json
    contains "$output" "add --workspace $WS"
    task --save --model b
    same "$(<../tallybox.json)" "$before"
    same "$(shown '[.agent.model, .boundary.deny[0], .boundary.grants[0].path]' x)" '["b","b","../../out"]'
}

@test "a file above a workspace that is in no repository is not used" {
    settings '{id: "above"}' "$ROOT/tallybox.json"
    same "$(shown .id x)" null
}

@test "from a subdirectory, random globs match what git matches from the root" {
    git init -q .
    python3 -B "$TESTS/client/moved_globs.py" 1
}

@test "a mistake in the file gets its line and the fix" {
    while IFS='|' read -r text message; do
        printf '\xef\xbb\xbf{\r\n "version": 1,\r\n %b\r\n}' "$text" >tallybox.json
        run -125 task x --print
        contains "$output" "invalid_contract: tallybox.json: line $message"
    done <<'END'
"id": "x",|3, column 11: a trailing comma; remove it
"acept": {}|3: /acept: unknown key "acept"; did you mean "accept"?
"id": "}\\"", "limits": {"tokens": 1,\n"cost_usd": "2"}|4: /limits/cost_usd: expected a number
"accept":\n{\n"command": "npm test"}|5: /accept/command: expected an array of arguments, found one string
"boundary": {"network": ["a.test",\n\n"https://b.test"]}|5: /boundary/network/1:
"boundary": {"include": [\n"nod"]}|4: /boundary/include/0: unknown value "nod"; did you mean "node"?
"agent": {\n"lane": "claude"}|4: /agent/lane: unknown value "claude"; did you mean "claude-code"?
"agent": {\n"effort": "hard"}|4: /agent/effort: the claude-code lane has no effort "hard"; choose from
"agent": {\n"prompt": "x"}|4: /agent/prompt: each task has its own; remove it
"agent": 1|3: /agent: expected an object
"command": ["make"]|3: /command: a task runs an agent
"id": "a",\n"id": "b"|4: /id: duplicate key
\n"setup": {}|4: /setup/command: this key is required
"env": {"a": "x",\n"a/b: c": 1}|4: /env/a~1b: c: expected a string
END
    echo '[]' >tallybox.json
    run -125 task x
    contains "$output" "line 1: the top level: expected an object"
    settings '{agent: {effort: "high"}}'
    lacks "$(task x --effort hard 2>&1)" "line "
}

@test "a tallybox.json that is a symlink, a FIFO, a directory or huge is refused at once" {
    settings '{}' "$OUT/real.json"
    for row in "ln -s $OUT/real.json|is a symlink" 'ln -s absent|is a symlink' 'mkfifo|not a regular file' \
        'mkdir|not a regular file' 'truncate -s 1G|limit of 1 MiB'; do
        ${row%|*} tallybox.json
        for command in 'task x' 'task --save' trust; do
            # shellcheck disable=SC2086
            run -125 timeout 20 tallybox $command </dev/null
            contains "$output" "${row#*|}"
        done
        rm -r tallybox.json
    done
}

@test "the schema for editors takes what the program takes" {
    fits_schema "$TESTS/samples/0.2/project/tallybox.json"
    for object in '{}' '{agent: {model: "m"}}' '{accept: {pristine: [], rounds: 2}}' '{limits: {cost_usd: 1}}'; do
        settings "$object"
        fits_schema tallybox.json
        tallybox trust
    done
    for object in '{agent: {prompt: "x"}}' '{command: ["x"]}' '{workspace: "."}' '{acept: {}}' '{env: {PATH: "x"}}' \
        '{agent: {prompt_file: "x"}}' '{agent: {continues: "x"}}' '{agent: {state: "s", resume: "x"}}'; do
        settings "$object"
        run -1 fits_schema tallybox.json
        run -125 tallybox trust
    done
}

@test "a run cannot write tallybox.json" {
    settings '{}'
    run box -- sh -c 'echo x >tallybox.json'
    same "$(jq -c . tallybox.json)" '{"version":1}'
    run box --stage apply -- sh -c 'echo x >tallybox.json'
    ended rejected review_required
}

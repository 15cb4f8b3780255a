#!/usr/bin/env bats
# The values of a contract's variables are in nothing that tallybox stores.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common

export TOKEN=hunter2-Zq81vKd0-secret

# Every file in the runs' directories, the events, and the receipt's payload.
stored() {
    find "$HOME/.local/state/tallybox/runs" "$OUT" -type f -exec cat {} +
    field .
}

kept() {
    cat "$HOME/.local/state/tallybox/runs/$(field .run_id)/$1"
}

@test "a check's output is masked in the receipt and its logs, and the command's own is not" {
    run -123 --separate-stderr box --events "$OUT/events" --env TOKEN \
        --accept "echo \$TOKEN; echo \$TOKEN >&2; false $TOKEN" -- sh -c "echo $TOKEN | tee file"
    same "$output $(<file)" "$TOKEN $TOKEN"
    lacks "$(stored)$stderr" hunter2
    same "$(field '[.acceptance.tail, .acceptance.command[-1][-8:], .launch.argv[-1]]')" \
        '["${TOKEN}\n${TOKEN}\n","${TOKEN}","echo ${TOKEN} | tee file"]'
    same "$(kept accept.stdout | sha256sum)" "$(field .acceptance.stdout.sha256)  -"
}

@test "a value is masked when it is split across reads, or cut by the tail or by a limit" {
    run -123 box --env TOKEN --accept 'echo $TOKEN | fold -w 1 | while read -r c; do
        printf %s $c; printf . >&2; sleep 0.02; done; printf " hunt"; false' -- true
    same "$(kept accept.stdout)" '${TOKEN} hunt'
    run -123 box --env TOKEN --accept 'printf "$TOKEN%1490s"; false' -- true
    lacks "$(field .acceptance.tail)" secret
    run -124 box_contract '{command: ["true"], pass_env: ["TOKEN"], limits: {output_bytes: 20},
        accept: {command: ["sh", "-c", "echo $TOKEN"]}}'
    same "$(kept accept.stdout)" '${TOKEN}'
}

@test "a value is masked however JSON escapes it, and the JSON stays whole" {
    export TOKEN=$'t0p"s\\ecr/et&\té😀\\n!'
    cat >print.py <<'END'
import json, os, sys, time
value = os.environ["TOKEN"]
once = json.dumps(value)
for text in (once, json.dumps(value, ensure_ascii=False), json.dumps(json.dumps([value])),
             once.replace("/", "\\/").replace("&", "\\u0026"), json.dumps("\\" + value),
             '"\\' + once[1:]):
    for byte in text.encode() + b"\n":
        os.write(1, bytes([byte]))
        time.sleep(0.001)
END
    box --env TOKEN --accept 'python3 print.py' -- true
    same "$(kept accept.stdout | jq -r . | tr '\n' ' ')" \
        '${TOKEN} ${TOKEN} ["${TOKEN}"] ${TOKEN} ${TOKEN} ${TOKEN} '
}

@test "a value is masked without the space around it, and line by line" {
    TOKEN+=$'\r\n' PEM=$'first-line-1\nsecond-line-2\n' box --env TOKEN --env PEM \
        --accept 'echo $TOKEN | tr -d "\r"; printf %s "$PEM" | sed "s/^/> /"' -- true
    same "$(kept accept.stdout)" $'${TOKEN}\n> ${PEM}\n> ${PEM}'
}

@test "ordinary values stay as they are, but a word or a number under a secret's name does not" {
    run -123 box --env CI=1 --env NODE_ENV=test --env API_HOST=api.example.com --env DATA="$WS" \
        --observe commands -- sh -c 'curl -s http://$API_HOST/; /bin/true test'
    same "$(field '[.required.network, .commands.list[-1].argv[1], .launch.cwd]')" \
        "[[\"api.example.com:80\"],\"test\",\"$WS\"]"
    run -123 box --env NODE_ENV=test --env PORT=3000 --env USE_AUTH=false --env DATA="$WS" \
        --env DB_PASSWORD=letmein --env PIN=4711 --accept "echo test 3000 $WS letmein 4711; false" -- true
    same "$(field '.acceptance.command[-1]')" "echo test 3000 $WS \${DB_PASSWORD} \${PIN}; false"
}

@test "a value that is taken for a host's name, or that names a denied path, is masked" {
    echo data >"$ROOT/$TOKEN"
    run -123 box --events "$OUT/events" --env TOKEN --observe denials -- \
        sh -c 'curl -s http://$TOKEN/; cat ../$TOKEN; true'
    same "$(field '.network[0].destination')" '${TOKEN}:80'
    contains "$(field '.denials')" '/${TOKEN}"'
    lacks "$(field 'del(.required.grants)'; jq 'del(.required.grants)' "$OUT/events")" hunter2
}

@test "a run that applies its patch keeps a value in the patch and the files" {
    box --stage apply --env TOKEN --env NAME=my-file-1 -- sh -c 'echo $TOKEN >$NAME'
    same "$(<my-file-1)" "$TOKEN"
    tallybox apply --reverse
    [[ ! -e my-file-1 ]]
}

@test "the receipt of a refusal is masked" {
    run -127 box --env TOKEN -- "$TOKEN"
    contains "$(field .message)" '${TOKEN}'
    lacks "$(stored)" hunter2
}

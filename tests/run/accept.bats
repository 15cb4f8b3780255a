#!/usr/bin/env bats
# The acceptance check.
# shellcheck disable=SC2016

load ../support/common

# checked SCRIPT CHECK [JQ_OBJECT]
checked() {
    contract "{command: [\"sh\", \"-c\", \$script], accept: {command: [\"sh\", \"-c\", \$check]}} * ${3:-{\}}" \
        --arg script "$1" --arg check "$2"
    box --external-owner test "$ROOT/contract.json"
}

@test "the check sees the run's work, its output stays off stdout, and its writes are discarded" {
    echo old | tee kept >"$OUT/file"
    run -0 checked 'echo new >made; touch /tmp/left' \
        "cat made; test ! -e /tmp/left && rm kept made && mkdir build && echo x >>$OUT/file && grep -q old $OUT/file" \
        '{boundary: {grants: [{path: "\($out)/file", access: "write", scope: "exact"}]}}'
    same "$output $(echo *) $(<"$OUT/file")" " kept made old"
    same "$(field '[.acceptance.exit.code, .acceptance.stdout.bytes, [.changes.files[].path]]')" '[0,4,["made"]]'
}

@test "a failing check rejects the run, and its last output is shown as text" {
    run -123 checked true 'printf "2 tests \033[31mfailed\n" >&2; exit 3'
    ended rejected acceptance_failed
    contains "$output" "2 tests "
    lacks "$output" $'\033'
    same "$(field '[.exit.code, .acceptance.exit.code]')" '[0,3]'
}

@test "the check runs only after a success" {
    run -7 checked 'exit 7' true
    same "$(field .acceptance)" null
}

@test "the check has the same boundary, and no provider" {
    mkdir a "$ROOT/granted" && echo secret >a/token && echo old >Makefile
    # Prints the name of each thing that it can do.
    cat >try <<END
exec 2>/dev/null
can() { if sh -c "\$2" >/dev/null; then printf '%s ' "\$1"; fi; }
can write 'touch a/new'
can read_granted 'ls $ROOT/granted'
can write_granted 'touch $ROOT/granted/new'
can read_denied 'cat a/token'
can write_protected 'echo x >Makefile'
can read_ungranted 'ls $OUT'
can see_provider 'env | grep ANTHROPIC'
can reach_gateway 'test -s gateway && curl -s \$(cat gateway)'
END
    ANTHROPIC_API_KEY=made-up run -0 --separate-stderr checked 'echo "$ANTHROPIC_BASE_URL" >gateway; sh try' 'sh try' \
        '{boundary: {deny: ["a/token"], protect: ["Makefile"], on_blocked: "record",
                     grants: [{path: "\($root)/granted", access: "read"}]},
          provider: {api: "anthropic", url: "http://127.0.0.1:9"}}'
    same "$output" 'write read_granted see_provider reach_gateway '
    same "$(cat "$HOME"/.local/state/tallybox/runs/*/accept.stdout)" 'write read_granted '
}

@test "the check shares the run's limits" {
    run -124 checked true 'sleep 600' '{limits: {wall_seconds: 1}}'
    ended stopped wall_limit
}

@test "a signal cancels the check" {
    contract '{command: ["true"], accept: {command: ["sh", "-c", "echo begun; sleep 600"]}}'
    start_box "$ROOT/contract.json"
    eventually sh -c 'grep -qs begun ~/.local/state/tallybox/runs/*/accept.stdout'
    kill -TERM "$PID"
    finish
    ended cancelled cancelled
}

@test "a check that is not installed is refused before the run, and one that the run writes is not" {
    run -127 box_contract '{command: ["touch", "ran"], accept: {command: ["no-such-check"]}}'
    [ ! -e ran ]
    run -123 box_contract '{command: ["true"], accept: {command: ["./check"]}}'
    ended rejected acceptance_failed
    box_contract '{command: ["cp", "/bin/true", "check"], accept: {command: ["./check"]}}'
}

@test "an untouched prepared file is gone before the check" {
    need='{grants: [{path: "\($out)/report", access: "write", scope: "exact"}]}'
    checked true "sleep 0.1; test ! -e $OUT/report" "{boundary: $need, requires: $need}"
}

@test "under the external kind the check's writes stay" {
    checked 'touch ~/left' 'test ! -e ~/left && touch stays' '{boundary: {kind: "external"}}'
    [ -e stays ]
}

#!/usr/bin/env bats
# The receipt's `commands`: what the kernel ran, on this kernel and as on older ones.
# shellcheck disable=SC1003,SC2016,SC2030,SC2031,SC2154

load ../support/common

setup() {
    common_setup
    cp "$TALLYBOX_TEST_BIN/execs" .
    HOST=()
}

# observed ARGS...: a run that observes commands, through the wrapper in HOST.
observed() {
    timeout 120 "${HOST[@]}" tallybox run --receipt "$RECEIPT" --observe commands "$@"
}

# logged JQ_FILTER: applied to the array of the log's commands.
logged() {
    jq -src "map(select(.argv)) | $1" "$(field .commands.log.path)"
}

# on_both_kernels FUNCTION: also as before Linux 6.15, where a pidfd has no exit status.
on_both_kernels() {
    "$1"
    echo "as on an old kernel"
    HOST=("$WS/execs" old-kernel)
    "$1"
}

@test "without observe nothing is recorded, trapped or started" {
    run -0 box -- sh -c 'cat /proc/1/comm; grep Seccomp_filters /proc/self/status'
    same "$(field '[.commands, .denials]')" "[null,null]"
    same "${lines[0]}" tallybox
    filters=${lines[1]}
    same "$(ls "$HOME"/.local/state/tallybox/runs/*)" receipt.json
    same "$(observed -- grep Seccomp_filters /proc/self/status)" "$filters"
}

records_a_tree() {
    mkdir -p sub
    printf '#!/bin/sh -e\ncd sub\nexec env false\n' >script && chmod +x script
    run -3 observed -- sh -c './script "a b" ""; sh -c "kill -TERM \$\$"; missing; sleep 600 &
        until grep -qs "(sleep) S" /proc/$!/stat; do :; done; exit 3'
    same "$(field '.commands.list[1:4][] | [.index, .parent, .process, .argv, .executable, .cwd, .exit.code]')" \
        "[2,1,2,[\"/bin/sh\",\"-e\",\"./script\",\"a b\",\"\"],\"$(realpath /bin/sh)\",\"$WS\",1]
[3,2,2,[\"env\",\"false\"],\"/usr/bin/env\",\"$WS/sub\",1]
[4,3,2,[\"false\"],\"/usr/bin/false\",\"$WS/sub\",1]"
    same "$(field '.commands.list | map(select(.exit.signal) | [.argv[0], .exit])')" \
        '[["sh",{"code":null,"signal":15}],["sleep",{"code":null,"signal":9}]]'
    same "$(field '.commands | [.complete, .truncated, .count == (.list | length),
        .list[0].descendants == .count - 1, .list[0].exit.code, (.list | map(.started_ms) | . == sort)]')" \
        "[true,false,true,true,3,true]"
    same "$(sha256sum <"$(field .commands.log.path)")" "$(field .commands.log.sha256)  -"
    lacks "$(field .enforcement.gaps)" command
}

@test "each command has its arguments, program, folder, parent and exit, as the kernel ran it" {
    on_both_kernels records_a_tree
}

records_every_way() {
    run -0 observed -- sh -c './execs each 10 thread rivals memory orphan undumpable retried | cat'
    same "$(logged 'map(select(.argv[1] == "started").argv[2]) | sort[]')" "$(sort <<<"$output")"
    same "${#lines[@]} $(field '.commands | [.count, .complete]')" "60 [63,true]"
    same "$(field '.commands.list | map(select(.argv[1] == "started" and .argv[2] != "orphan").exit.code) | unique')" "[7]"
    same "$(logged 'map(select(.argv[2] == "memory").executable) | unique[]')" "/memfd:copy (deleted)"
    same "$(logged 'map(select(.argv[2] == "orphan").parent) | unique')" "[null]"
}

@test "an exec from a thread, an orphan, a descriptor or an undumpable process is recorded once" {
    on_both_kernels records_every_way
}

@test "a thread that alters the arguments during the call does not alter the record" {
    run -0 observed -- ./execs each 100 altered
    same "$(logged '.[1:][].argv[2]')" "$output"
    same "$(field .commands.complete)" true
}

stops_and_goes_on() {
    run -0 observed -- bash -c 'sh -c "trap \"exit 5\" USR1; kill -STOP \$\$; kill -USR1 \$\$" &
        until grep -qi "^State:.t" /proc/$!/status; do :; done
        while kill -CONT $! 2>/dev/null; do sleep 0.05; done; wait $!; echo $?'
    same "$output" 5
}

@test "signals and job control reach an observed command" {
    on_both_kernels stops_and_goes_on
}

@test "the end of a background job does not fail the calls of dash, or its wait" {
    run -138 observed --observe denials -- dash -c 'trap "echo trapped" USR1
        for job in $(seq 80); do /bin/true &
            i=0; while [ $((i += 1)) -le 100 ]; do [ -f /etc/passwd ] || echo missing; done
        done; wait
        sleep 600 & slow=$!; while kill -USR1 $$; do sleep 0.1; done & wait $slow'
    same "$(sort -u <<<"$output")" trapped
}

@test "strace works inside, and what it traces is marked as unconfirmed" {
    run -0 observed --feature debug -- strace -f -e trace=execve -o trace sh -c 'env true; /bin/true'
    contains "$(<trace)" '["/bin/true"]'
    same "$(logged 'map(select(.confirmed | not).argv[0])')" '["sh","env","true","/bin/true"]'
    same "$(field .commands.complete)" false
    contains "$(field .enforcement.gaps)" '"command_integrity"'
    contains "$(tallybox show)" "incomplete:"
}

@test "an old kernel cannot give exits beside a debugger, and the receipt says so" {
    HOST=("$WS/execs" old-kernel)
    run -0 observed --feature debug -- sh -c 'strace -o trace true; /bin/true'
    same "$(field '.commands.list | map(.exit) | unique')" "[null]"
    contains "$(field .enforcement.gaps)" '"command_exits"'
}

@test "an observe that cannot be met is refused" {
    HOST=("$WS/execs" under-listener)
    run observed -- touch ran
    refused enforcement_unavailable "another program already has it"
    same "$("${HOST[@]}" tallybox doctor --json | jq .observe.works) $(tallybox doctor --json | jq .observe.works)" "false true"
    HOST=(strace -f -o /dev/null -e trace=none)
    ASAN_OPTIONS=detect_leaks=0 run observed -- touch ran
    refused enforcement_unavailable "needs ptrace"
    run box_contract '{command: ["touch", "ran"], observe: ["commands"], boundary: {kind: "bypass"}}' --allow-bypass
    refused enforcement_unavailable "the bypass kind cannot observe commands"
    run box_contract '{command: ["touch", "ran"], observe: ["denials"], boundary: {kind: "external"}}' --external-owner ci
    refused enforcement_unavailable "the external kind cannot observe denials"
    run -125 tallybox plan --external-owner ci "$ROOT/contract.json"
    contains "$output" "the external kind cannot observe denials"
    run box --observe command -- touch ran
    refused invalid_contract commands
    [[ ! -e ran ]]
}

@test "the external kind observes commands" {
    run -1 box_contract '{command: ["sh", "-c", "/bin/true; env false"], observe: ["commands"],
        boundary: {kind: "external"}}' --external-owner ci
    same "$(field '.commands | [.complete, (.list[1:] | map([.argv[0], .exit.code]))]')" \
        '[true,[["/bin/true",0],["env",1],["false",1]]]'
}

@test "an observed command has no more rights, and cannot reach its observer" {
    look='grep -E "^(Cap|NoNewPrivs|Seccomp:|SigBlk|SigIgn)" /proc/self/status; ls /proc/self/fd'
    same "$(observed -- sh -c "$look")" "$(box -- sh -c "$look")"
    run -0 --separate-stderr observed --feature debug -- sh -c 'kill -KILL 1; kill -STOP 1
        ls /proc/1/fd/ || cat /proc/1/environ || timeout 20 strace -p 1 || /bin/echo unreached'
    same "${lines[-1]} $(logged '.[-1].argv[1]')" "unreached unreached"
}

@test "a program that cannot start is refused as it is without observe" {
    printf 'no interpreter\n' >plain && chmod +x plain
    run -126 observed -- ./plain
    same "$(field '[.reason, .commands]')" '["executable_missing",null]'
}

@test "the values of env and pass_env are masked in the receipt, the log and the events" {
    TOKEN=hunter2-secret observed --events "$OUT/events" --env TOKEN --env OTHER=secret-sauce --env N=1 -- \
        sh -c 'mkdir $TOKEN; cd $TOKEN; /bin/true "a=$TOKEN,$TOKEN" "$TOKEN-sauce" $N $(printf %4060s | tr " " x)$TOKEN'
    same "$(logged '.[-1] | [.argv[1:4], .cwd]')" \
        "[[\"a=\${TOKEN},\${TOKEN}\",\"\${TOKEN}\${OTHER}\",\"1\"],\"$WS/\${TOKEN}\"]"
    lacks "$(field .commands; cat "$OUT/events" "$(field .commands.log.path)")" hunt
}

@test "the list is bounded and keeps the outer commands, and the log is whole" {
    observed -- sh -c './execs chain 1500; x=$(printf %100000s | tr " " é); /bin/true "$x" "$x" last'
    same "$(field '.commands | [.count, .complete, .truncated, (.list | length), .list[1].descendants]')" \
        "[1504,true,true,1000,1500]"
    same "$(field '.commands.list[-1] | [.argv[0], .argv_truncated, (tojson | length) < 25000]')" '["/bin/true",true,true]'
    same "$(logged '[length, .[-1].argv[3], .[1501].argv[2]]')" '[1504,"last","0"]'
}

@test "a log that cannot be written makes the record incomplete, and spares the run" {
    HOST=(prlimit --fsize=1500000)
    run -0 observed -- sh -c 'x=$(printf %100000s); for i in $(seq 20); do /bin/true "$x"; done'
    contains "$output" "the later commands are missing"
    same "$(field '.commands | [.count, .complete]')" "[22,false]"
    same "$(sha256sum <"$(field .commands.log.path)")" "$(field .commands.log.sha256)  -"
}

@test "show lists the command's own commands with their status, and folds what they started" {
    run -2 observed -- sh -c 'sh -c "/bin/true; /bin/true; exit 4"; ls /nonexistent'
    run -0 tallybox show
    contains "$output" "\$ sh -c '/bin/true; /bin/true; exit 4'  (exit 4, started 2 more)
           \$ ls /nonexistent  (exit 2)
           5 in all, logged in"
}

@test "a command's arguments stay text in the terminal and in Markdown" {
    words=($'\e[2J\r\n# head\n\xc2\x9b\xff' '`` <script>x</script> ` [a](http://a.test) **b** | \' '@name www.a.test')
    printf '%s\0' "${words[@]}" >words
    observed -- xargs -0 -n 1 -a words /bin/true
    for flag in --key="$HOME/.config/tallybox/key.pub" --markdown; do
        run -0 tallybox show "$flag"
        contains "$output" '\x1b[2J'
        run -1 env LC_ALL=C grep -aP '[\x00-\x1f\x7f-\x9f\xff]' <<<"${output//⚠/}"
    done
    run -0 cmark-gfm --unsafe -e autolink -e table -e strikethrough <(tallybox show --markdown)
    same "${lines[0]}" "<h2>tallybox: succeeded</h2>"
    same "$(grep -oE '<[a-z0-9]+' <<<"$output" | sort -u | xargs)" "<code <h2 <li <strong <ul"
    contains "$output" "<code>\$ /bin/true '\`\` &lt;script&gt;x&lt;/script&gt; \` [a](http://a.test) **b** | \\'  (exit 0)</code>"
}

@test "each of many long commands is listed with its own arguments" {
    observed -- sh -c 'for n in $(seq 200); do /bin/true "$n" "$(printf %02000d "$n")"; done'
    same "$(field '[.commands.list[].argv | select(.[0] == "/bin/true" and (.[1] | tonumber) == (.[2] | tonumber))
        | .[1] | tonumber] == [range(1; 201)]')" true
}

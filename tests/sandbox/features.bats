#!/usr/bin/env bats
# The debug and namespaces features, and the parts of /sys that every run has.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/authority

PROBE=$TALLYBOX_TEST_BIN/probe

# answers FEATURE CALL...: what each of the probe's calls gives.
answers() {
    box --feature "$1" --read "$PROBE" -- sh -c 'for call; do "$0" "$call"; done' "$PROBE" "${@:2}" | xargs
}

@test "with debug, strace follows a command" {
    run ! box -- strace true
    contains "$output" "Operation not permitted"
    run -0 box --feature debug -- strace -f -e trace=execve sh -c '/bin/echo traced'
    contains "$output" 'execve("/bin/echo", ["/bin/echo", "traced"]'
    same "$(field .enforcement.features)" '["debug"]'
}

@test "a run that fails after a refused call names the feature, observed or not" {
    for flag in --policy=workspace-write --observe=commands; do
        run -1 box "$flag" -- strace true
        contains "$output" "allow it with --feature debug"
        same "$(field .required.features)" '["debug"]'
        run -1 box "$flag" --feature debug -- unshare --user true
        contains "$(tallybox show "$RECEIPT")" "--feature namespaces"
    done
    run -123 box --accept 'strace true' -- true
    contains "$output" "--feature debug"
    run -0 box -- sh -c 'strace true 2>&-; true'
    same "$output$(field .required)" null
}

@test "strace works while commands are observed" {
    run -0 box --feature debug --observe commands -- strace -f -e trace=execve sh -c '/bin/echo traced'
    contains "$output" 'execve("/bin/echo", ["/bin/echo", "traced"]'
    contains "$(field '[.commands.list[].argv[0]]')" /bin/echo
    run ! box --feature debug --observe commands -- timeout 10 strace -p 1
    contains "$output" "Operation not permitted"
}

@test "each feature allows its own calls and no others" {
    same "$(answers debug ptrace process_vm_readv clone unshare pidfd_getfd bpf)" \
        "ESRCH ok EPERM EPERM EPERM EPERM"
    same "$(answers namespaces ptrace clone unshare setns mount open_tree vsock)" \
        "EPERM EINVAL EINVAL EPERM EPERM EPERM ENOSYS"
}

@test "with debug, neither tallybox's first process nor one outside can be traced" {
    run ! box --feature debug -- timeout 10 strace -p 1
    contains "$output" "Operation not permitted"
    run ! box --feature debug -- sh -c ': <>/proc/1/mem'
    start sleep 600
    contract '{boundary: {kind: "external", features: ["debug"]},
        command: ["timeout", "10", "strace", "-p", $pid]}' --arg pid "$PID"
    run ! box --external-owner tests "$ROOT/contract.json"
    contains "$output" "Operation not permitted"
}

@test "with namespaces, a nested user namespace works, and opens no way out" {
    echo secret >token
    run ! box -- unshare --user true
    run -0 box --feature namespaces --deny token --read "$OUT" -- unshare --map-root-user --net --pid \
        --fork --mount --propagation unchanged sh -c 'id -u; exec 2>&-
            umount token; cat token; mount -o remount,rw "$0"; touch "$0/new"; true' "$OUT"
    same "$output" 0
    [ ! -e "$OUT/new" ]
    run box_contract '{boundary: {kind: "external", features: ["namespaces"]}, command: ["true"]}' \
        --external-owner tests
    refused enforcement_unavailable namespaces
}

@test "a feature is under the ceiling, can be required, and is added by expand" {
    ceiling '{boundary: {features: ["namespaces"]}}'
    run under_ceiling '{boundary: {features: ["debug"]}}'
    refused exceeds_ceiling "use the debug feature"
    under_ceiling '{boundary: {features: ["namespaces"]}}'

    document boundary '{}'
    run box_contract '{boundary: "../boundary.json", requires: {features: ["debug"]}, command: ["strace", "true"]}'
    refused boundary_required "use the debug feature"
    before=$(field .required)
    tallybox expand "$ROOT/boundary.json" --revision 0 <<<"$before"
    run -0 box "$ROOT/contract.json"
    run box --feature ptrace -- true
    refused invalid_contract "debug, namespaces"
}

@test "taking a feature from the boundary file stops the run, and changes the plan's digest" {
    document boundary '{features: ["debug"]}'
    contract '{boundary: "../boundary.json", command: ["sh", "-c", $waiter]}' --arg waiter "$WAITER"
    start_box "$ROOT/contract.json"
    eventually test -e ready
    document boundary '{}'
    finishes 124
    ended stopped boundary_revoked
    [[ $(tallybox plan "$ROOT/contract.json" | jq -r .digest) != "$(field .launch.digest)" ]]
}

@test "lscpu works, and /sys has no firmware, disk or network card" {
    same "$(box -- lscpu --parse)" "$(lscpu --parse)"
    same "$(box -- sh -c 'ls /sys/devices; ls -d /sys/class /sys/firmware /sys/block 2>&-; true')" system
    run ! box --deny /sys -- ls /sys/devices/system/cpu
    run -0 box_contract '{boundary: {kind: "external"}, command: ["cat", "/sys/devices/system/cpu/online"]}' \
        --external-owner tests
}

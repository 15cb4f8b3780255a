#!/usr/bin/env bats
# Hosts that refuse part of the set-up. Each is staged in namespaces or filters of the test's own.
# shellcheck disable=SC2016

load ../support/common

# diagnosed OBSTACLE FIX WRAPPER...: doctor and a refused run agree, and the command never runs.
diagnosed() {
    run -1 "${@:3}" tallybox doctor --json
    same "$(jq -r '"\(.ok) \(.managed.obstacle)"' <<<"$output")" "false $1"
    message=$(jq -r .managed.message <<<"$output")
    run -1 "${@:3}" tallybox doctor
    contains "$output" "$2"
    run "${@:3}" tallybox run --receipt "$RECEIPT" -- touch ran
    refused enforcement_unavailable "$message"
    [ ! -e ran ]
}

# after SET_UP COMMAND...: the set-up has capabilities, in namespaces of its own; the command has none.
after() {
    unshare --map-current-user --keep-caps --mount sh -c "$1"' &&
        exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh "${@:2}"
}

@test "on a host that works, doctor says so, lists the lanes and leaves no run behind" {
    run -0 tallybox doctor
    contains "$output" "managed      works"
    run -0 tallybox doctor --json
    same "$(jq -c '[.ok, .managed.works, .external.works, .managed.landlock_abi >= 2]' <<<"$output")" '[true,true,true,true]'
    same "$(jq -r '.lanes[] | select(.state != "unsupported") | .lane' <<<"$output" | sort | xargs)" \
        "agy claude-code codex cursor gemini-cli muse opencode pi qwen-code"
    [ ! -e "$HOME/.local/state/tallybox/runs" ]
}

@test "disabled user namespaces" {
    diagnosed user_namespaces_disabled user.max_user_namespaces after 'echo 0 >/proc/sys/user/max_user_namespaces'
}

@test "a container's seccomp profile, where the external kind still works" {
    diagnosed container_seccomp seccomp=unconfined "$TALLYBOX_TEST_BIN/probe" without clone EPERM
    run -1 "$TALLYBOX_TEST_BIN/probe" without clone EPERM tallybox doctor --json
    same "$(jq .external.works <<<"$output")" true
}

@test "a masked /proc" {
    diagnosed proc_masked systempaths=unconfined after 'mount --bind /dev/null /proc/uptime'
}

@test "a stand-in for Ubuntu's AppArmor restriction: its setting, and mounts that are refused" {
    diagnosed apparmor_restriction apparmor_parser after 'mount -t tmpfs none /proc/sys/kernel &&
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns' \
        strace -f -o /dev/null -e trace=fsopen -e inject=fsopen:error=EPERM
}

@test "missing Landlock" {
    diagnosed landlock_missing lsm= "$TALLYBOX_TEST_BIN/probe" without landlock ENOSYS
}

@test "missing seccomp" {
    diagnosed seccomp_missing CONFIG_SECCOMP_FILTER "$TALLYBOX_TEST_BIN/probe" without seccomp ENOSYS
}

@test "Landlock below ABI 2 is refused, and an older one that will do has its gaps named" {
    abi=(strace -f -o /dev/null -e trace=landlock_create_ruleset -e)
    diagnosed landlock_missing "Linux 6.1" "${abi[@]}" inject=landlock_create_ruleset:retval=1:when=1
    "${abi[@]}" inject=landlock_create_ruleset:retval=2:when=1 tallybox run --receipt "$RECEIPT" -- touch ran
    same "$(field '.enforcement | [.landlock_abi, .gaps]')" '[2,["device_ioctl","host_sockets"]]'
}

@test "doctor says of the kernel what a run then gets" {
    box --stage keep --cpu-seconds 60 --feature debug --observe commands -- true
    same "$(tallybox doctor --json | jq -c '[.kernel, .managed.landlock_abi, .stage, .limits, .observe.exits_under_debug]')" \
        "$(field "[\"$(uname -r)\", .enforcement.landlock_abi, .stage.method, .enforcement.limits,
            .commands.list[0].exit != null]")"
    contains "$(tallybox doctor)" "stage        $(field .stage.method)"
}

#!/usr/bin/env bats
# A flaw in the code that reads a run's files gives no key, no network and no write outside the run.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031

load ../support/common
load ../support/rogue

setup() {
    common_setup
    install_rogue
    echo text >"$HOME/notes"
}

# with_provider KEY_FILE [KIND]
with_provider() {
    echo made-up-key >"$1"
    contract '{command: ["true"], boundary: {kind: $kind},
        provider: {api: "anthropic", url: "http://127.0.0.1:9", key_file: $file}}' \
        --arg file "$1" --arg kind "${2:-managed}"
}

@test "the worker reads the user's files, but no key, and has no socket or descriptor of the supervisor's" {
    attempts="read:$HOME/notes read:$KEY read:$HOME/provider-key socket supervisor descriptor:7"
    for kind in managed external; do
        with_provider "$HOME/provider-key" "$kind"
        same "$(worker_can "$attempts" --external-owner test "$ROOT/contract.json" 7>"$OUT/callers")" \
            "read:$HOME/notes"
    done
}

@test "the worker writes the write grants and the runs' directories, and nothing else" {
    state=$HOME/.local/state/tallybox
    mkdir -p "$state"/{approvals,qualifications}
    allowed="write:$WS/new write:$state/runs/new"
    refused="write:$OUT/new write:$HOME/notes write:$KEY write:$ROOT/prefix/bin/new"
    same "$(worker_can "$allowed $refused write:$state/approvals/new write:$state/qualifications/new" \
        --read "$OUT" -- true)" "$allowed"
}

@test "a plan's worker writes nothing" {
    GIT_ROGUE_TRY="read:$HOME/notes write:$WS/new" run -0 --separate-stderr tallybox plan -- true
    same "$stderr" "tallybox: can read:$HOME/notes"
    same "$(find "$HOME" "$WS" -mindepth 1)" "$HOME/notes"
}

@test "a key inside a write grant is closed to the worker, and new files beside it are not" {
    tallybox keygen "$WS/signing"
    with_provider "$WS/provider-key"
    same "$(worker_can "read:$WS/signing read:$WS/provider-key read:$WS/signing.pub" \
        --key "$WS/signing" "$ROOT/contract.json")" "read:$WS/signing.pub"
    same "$(worker_can "read:$WS/signing read:$WS/signing.pub" --key "$WS/signing" --policy read-only \
        -- true)" "read:$WS/signing.pub"
    box --key "$WS/signing" --stage apply -- sh -c 'echo new >beside'
    same "$(<beside)" new
}

@test "a key that lies in tallybox's state is closed to the worker, in either kind" {
    export XDG_CONFIG_HOME=$OUT XDG_STATE_HOME=$OUT
    for kind in managed external; do
        contract '{command: ["touch", $kind], stage: "apply", boundary: {$kind}}' --arg kind "$kind"
        same "$(worker_can "read:$OUT/tallybox/key read:$HOME/notes" --external-owner test \
            "$ROOT/contract.json")" "read:$HOME/notes"
        [ -e "$kind" ]
    done
}

@test "the worker's memory holds neither the signing key nor the caller's other variables" {
    export UNRELATED=made-up-token GIT_KEPT=kept-variable
    # The first run makes the key, and so has computed with it. The second reads it.
    worker_can "dump:$WS/memory" -- true
    worker_can "dump:$WS/memory" -- true
    openssl pkey -in "$KEY" -outform DER | tail -c 32 >"$OUT/seed"
    same "$(python3 - memory "$KEY" "$OUT/seed" <<'END'
import hashlib, sys
memory, pem, seed = (open(path, "rb").read() for path in sys.argv[1:])
wanted = {"kept": b"kept-variable", "token": b"made-up-token", "pem": pem.split(b"\n")[1][-24:],
          "seed": seed[:16], "scalar": hashlib.sha512(seed).digest()[8:24]}
print(*(name for name, part in wanted.items() if part in memory))
END
    )" "kept${TALLYBOX_SANITIZED:+ token}" # A sanitizer keeps its own copy of the environment.
}

# refuses_mounts LIST MOUNTS RUN_ARGS...
refuses_mounts() {
    GIT_ROGUE_LIST=$1 GIT_ROGUE_MOUNTS=$2 run box "${@:3}"
    ((status != 0))
    contains "$(field .message)" "the worker has no right to the mount that it asked for at /x"
}

@test "the worker gets no sandbox that shows a key, or writes or connects beyond the boundary" {
    GIT_ROGUE_LIST=1 GIT_ROGUE_MOUNTS="r:/x:$OUT" box -- test -d /x
    for mounts in "r:/x:$HOME" "r:/x:$HOME/.config/tallybox" "r:/x:$OUT/../home" "w:/x:$OUT" \
        "w:/x:$WS/../out" "c:/x:$OUT" "m:/x/.config/tallybox r:/x:$HOME"; do
        refuses_mounts 1 "$mounts" -- touch ran
    done
    contract '{command: ["touch", "ran"], boundary: {kind: "external"}}'
    refuses_mounts 1 "r:/x:$HOME m:/x/.config" --external-owner test "$ROOT/contract.json"
    [ ! -e ran ]
}

@test "a mask over a key holds, although the worker has a mount before it skipped" {
    box -- true
    GIT_ROGUE_LIST=1 GIT_ROGUE_MOUNTS="r:/x:$HOME r:/x/.config:$OUT/absent m:/x/.config/tallybox" \
        box -- sh -c 'cat /x/notes && ! cat /x/.config/tallybox/key'
}

@test "the same holds for the sandbox of a check, and for one of git's" {
    refuses_mounts 2 "w:/x:$OUT" --accept 'touch /x/check' -- true
    git init -q
    refuses_mounts 2 "w:/x:$OUT" -- git -c user.name=a -c user.email=a@example.com commit --allow-empty -m a
    same "$(ls "$OUT")" ""
}

@test "the worker cannot have the supervisor create a file, or stage files, where nothing is granted" {
    GIT_ROGUE_STAGE=$OUT run box -- true
    refused launcher_error "no right to stage files in $OUT"
    GIT_ROGUE_PREPARE=$OUT/new run box -- true
    refused launcher_error "no right to create $OUT/new"
}

@test "when the worker is lost after the run, the run fails and its work is kept" {
    GIT_ROGUE_DIE=inspecting run -123 box --stage apply -- sh -c 'echo work >new'
    ended rejected launcher_error
    contains "$output" "the worker, which handles the run's files, failed: it has ended"
    kept=$(sed -n 's/.* is kept in //p' <<<"$output")
    same "$(find "$kept" -name new -exec cat {} +)" work
    [ ! -e new ]
}

@test "the work is kept too when the sandbox is lost with the worker" {
    GIT_ROGUE_DIE=inspecting start tallybox run --stage apply --receipt "$RECEIPT" -- \
        sh -c 'echo work >new; echo written; sleep 60' >"$ROOT/said" 2>&1
    eventually grep -q '^written' "$ROOT/said"
    kill -KILL "$(pgrep --newest -P "$(pgrep -P "$PID")")"
    finishes 123
    kept=$(sed -n 's/.* is kept in //p' "$ROOT/said")
    same "$(find "$kept" -name new -exec cat {} +)" work
}

@test "when the worker is lost in a landing, the next run completes what the receipt says" {
    GIT_ROGUE_DIE=landing run -123 box --stage apply -- sh -c 'echo work >new'
    same "$(field .stage.applied)" true
    run -0 tallybox run --workspace "$OUT" -- true
    contains "$output" "finished an apply that was cut short in $WS"
    same "$(ls -A) $(<new)" "new work"
}

@test "a missing worker is a refusal that names it, and a run cannot replace the worker" {
    module=$ROOT/prefix/libexec/tallybox/tallybox-worker.so
    box --write "$ROOT/prefix" -- sh -c "! rm $module"
    rm "$module"
    run box -- true
    refused launcher_error "not wholly installed: "
    contains "$output" tallybox-worker.so
}

@test "the launcher links no reader of git's files, programs, packages or staged files" {
    module=$(find "$TALLYBOX_PREFIX" -name tallybox-worker.so)
    for name in git_index_read git_config_parse interpreter_parse manifest_read walk_run schema_check; do
        nm "$module" | grep -qw "$name"
        same "$(nm "$TALLYBOX_PREFIX/bin/tallybox" | grep -w "$name")" ""
    done
}

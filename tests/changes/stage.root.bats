#!/usr/bin/env bats
# Staged runs, started as root, which can give files to another group and see into the supervisor.
# shellcheck disable=SC2016,SC2154,SC2012

load ../support/common
load ../support/git
load ../support/stage

# as_user COMMAND...: as an ordinary user, who has the home and may write the receipt.
as_user() {
    chmod 777 "$ROOT" && chown -R daemon: "$HOME"
    setpriv --reuid daemon --regid daemon --clear-groups "$@"
}

@test "files and folders of another group can be changed at any depth, and keep their group" {
    mkdir -p many deep/er && (cd many && seq 5000 | xargs touch)
    touch deep/er/file && chgrp -R daemon deep
    landed 'echo more >deep/er/file; touch deep/er/new'
    same "$(<deep/er/file) $(stat -c %G deep/er/file deep/er | xargs)" "more daemon daemon"
}

@test "a user's own file in root's directory is edited, and root's file is renamed, as on the host" {
    mkdir closed && echo old | tee closed/mine roots secret >shared && chmod 600 secret
    chown daemon . closed/mine && chgrp daemon shared && chmod 664 shared
    before=$(tree)
    as_user tallybox run --stage apply --accept 'grep new closed/mine' -- sh -ec "$NOT"'
        echo new | tee closed/mine >shared; not touch closed/more; not cp shared roots; not cat secret
        mv roots moved; mv secret hidden'
    same "$(cat closed/mine shared moved hidden | xargs) $(shopt -s dotglob && echo *)" \
        "new new old old closed hidden moved shared"
    same "$(stat -c %U:%a closed/mine shared hidden | xargs)" "daemon:644 root:664 root:600"
    as_user tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "a run that applies its own patch syncs it first" {
    ASAN_OPTIONS=detect_leaks=0 strace -fy -o "$ROOT/trace" -e trace=fsync,renameat2 \
        tallybox run --stage apply -- touch file
    contains "$(grep -m 1 -e changes.patch -e "$WS" "$ROOT/trace")" "changes.patch"
}

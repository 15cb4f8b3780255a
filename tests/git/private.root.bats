#!/usr/bin/env bats
# Private git and the change record, started as root.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/git

@test "private git works for root" {
    linked_worktree
    works_privately .git "$MAIN"
}

@test "git reads a repository that another user owns" {
    repository .
    chown -R nobody .
    run -0 inside 'git log -1 --format=%s' --policy read-only
    same "$output" 'host: sub/b'
}

@test "closed folders are recorded for root, and stay closed" {
    box_contract '{record_changes: true, command: ["sh", "-c", "mkdir a; touch a/f; chmod 0 a"]}'
    same "$(field '.changes.files[].path') $(stat -c %a a)" 'a/f 0'
}

@test "as root, a denied file's history is hidden, and a repository that the run makes is disarmed" {
    repository .
    inside '! git show HEAD:a && git show HEAD:sub/b && git init -q new && git -C new config core.pager x' --deny a
    run -1 git -C new config core.pager
}

#!/usr/bin/env bats
# Git in a monorepo's subfolder, and the hooks that a repository keeps among its files.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git
load ../support/authority

monorepo() {
    repository .
    commit lib/c
    commit .gitignore '*.log'
    echo secret >untracked.log
    cd sub || return
}

@test "git works in a subfolder, and shows nothing outside as deleted" {
    monorepo
    works_privately "$WS/.git"
    run -0 inside 'touch build.log; echo edit >b; git status --porcelain; git commit -qam edit
        git show --format= --name-status; cat ../untracked.log ../a 2>&- || true' --quiet
    same "$output" $' M sub/b\nM\tsub/b'
    same "$(field .git.dirty)" false
}

@test "a subfolder's git moves between commits that differ outside it" {
    monorepo
    git checkout -q -b other
    commit ../a changed && commit ../lib/new && commit ../.gitignore '*.tmp' && commit b other
    git checkout -q main
    run -0 inside 'git checkout -q other; cat b; git checkout -q main; git merge -q other
        git reset -q --hard HEAD~4; git status --porcelain; cat b' --quiet
    same "$output" $'other\nsub/b'
    same "$(git status --porcelain)" ""
}

@test "a subfolder of a linked worktree works, and a granted sibling is part of the checkout" {
    linked_worktree
    commit lib/c
    cd sub
    inside 'echo new | tee b >../lib/c; git commit -qam both' --write ../lib
    adopt
    same "$(git show --format= --name-only | xargs) $(git status --porcelain)" "lib/c sub/b "
}

@test "a subfolder is staged and checked by the root's ignore rules, and on its commit" {
    monorepo
    inside 'touch build.log; echo staged >b' --stage apply --accept 'git diff --name-only | grep -x sub/b'
    same "$(ls) $(<b)" "b staged"
    inside 'git commit -qam edit; echo later >b' --accept-on commit --accept 'grep -x staged b'
}

no_git() {
    run ! inside 'git log' "$@"
    contains "$output" 'not a git repository'
}

@test "no history is shown to an untracked folder, under the home's repository, or against a rule" {
    monorepo
    no_git --deny ../.git
    no_git --deny .git
    no_git --deny ../lib
    document ceiling '{version: 1, boundary: {grants: [{path: ($ws + "/sub"), access: "write"}]}}'
    no_git --ceiling "$ROOT/ceiling.json"
    ceiling '{}'
    inside 'git log' --ceiling "$ROOT/ceiling.json"
    mkdir ../new && cd ../new
    no_git
    repository "$HOME" && cd "$HOME/sub"
    no_git
}

@test "a damaged repository above the workspace refuses no launch" {
    monorepo
    echo damaged >../.git/index
    no_git
}

# hook PATH SCRIPT
hook() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

tracked_hooks() {
    repository .
    hook hooks/pre-commit 'echo the hook ran >&2'
    git add hooks && git commit -qm hooks
    git config core.hooksPath hooks
}

@test "tracked hooks run inside, and show warns when the run edits them" {
    tracked_hooks
    run -0 inside 'git commit -q --allow-empty -m one'
    contains "$output" 'the hook ran'
    same "$(field .git.edited_hooks)" '[]'
    run ! inside 'echo "# more" >>hooks/pre-commit'
    run ! inside 'git rm -q --cached hooks/pre-commit; git commit -qm gone' --accept-on commit --accept true
    contains "$output" 'which is protected'
    for staging in --quiet --stage=keep; do
        inside 'echo "# more" >>hooks/pre-commit' "$staging" --write hooks
        contains "$(tallybox show "$RECEIPT" | xargs)" "the run edited the hooks in $WS/hooks"
    done
}

@test "the scripts behind Husky's stubs count as hooks" {
    repository .
    hook .husky/_/pre-commit 'sh .husky/pre-commit'
    echo true >.husky/pre-commit
    git config core.hooksPath .husky/_
    run -0 inside 'echo false >.husky/pre-commit; ! git commit -q --allow-empty -m one' --write .husky
    contains "$output" "edited the hooks in $WS/.husky,"
}

@test "no hook runs in tallybox's own git jobs" {
    tracked_hooks
    hook hooks/post-index-change 'test -z "${GIT_NO_REPLACE_OBJECTS:-}" || kill $PPID'
    git add hooks && git commit -qm more
    inside 'git commit -q --allow-empty -m one'
    same "$(field .git.dirty)" false
}

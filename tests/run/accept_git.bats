#!/usr/bin/env bats
# What is checked and counted is what would be adopted.
# shellcheck disable=SC2016,SC2154,SC2164

load ../support/common
load ../support/git

FORGETS='echo "echo helped" >helper.sh; echo ". ./helper.sh" >a; git commit -qam "Use the helper"'

@test "a commit that lacks a file passes on the tree with a notice, and fails on the commit" {
    repository .
    run -0 inside "$FORGETS" --accept 'sh a'
    contains "$output" "the working tree differs from the run's last commit"
    contains "$output" '--accept-on commit'
    same "$(field .git.dirty)" true

    git checkout -q a && rm helper.sh
    run -123 inside "$FORGETS" --accept 'sh a' --accept-on commit
    ended rejected acceptance_failed
    contains "$output" "on the run's last commit: sh a;"
    run -0 tallybox show
    contains "$output" "failed (exit 2) on the last commit: sh a"
    contains "$output" 'helper.sh: '
    contains "$output" 'caution: the run did not succeed'
    [ -e helper.sh ]
}

@test "the check on a commit sees it clean, with git, its submodules and the denials" {
    repository "$ROOT/library"
    linked_worktree
    git submodule -q add "$ROOT/library" lib && commit .gitignore built && commit .env secret
    inside 'echo new >lib/a; git -C lib commit -qam inner; echo new >a; git commit -qam outer
            echo dirty | tee a lib/a stray >built' --deny .env --accept-on commit --accept '
        set -e; test "$(cat a lib/a)" = "new
new"; test ! -e stray; test ! -e built; if cat .env; then exit 1; fi
        test -z "$(git status --porcelain)"; touch discarded'
    same "$(field .acceptance.on) $(<a)" 'commit dirty'
    [ ! -e discarded ]
}

@test "the check on a commit works from a subfolder, and under a wider grant" {
    repository .
    inside 'touch stray' --write "$ROOT" --accept-on commit --accept 'test -e a && test ! -e stray' 
    cd sub
    inside 'touch stray' --read .. --accept-on commit --accept 'test -e b && test ! -e stray'
}

@test "a commit that changes a protected file behind the tree's back does not pass" {
    repository .
    commit check.sh false
    run -123 inside 'git update-index --cacheinfo "100644,$(echo true | git hash-object -w --stdin),check.sh"
        git commit -qm rigged' --protect check.sh --accept 'sh check.sh' --accept-on commit
    ended rejected acceptance_failed
    contains "$output" 'changes check.sh, which is protected'

    echo true >check.sh
    inside 'git commit -qam "The caller'\''s own edit"' --protect check.sh --accept 'sh check.sh' \
        --accept-on commit
}

@test "a check on the commit needs a repository, and with require_changes a new commit" {
    run box --accept true --accept-on commit -- true
    refused enforcement_unavailable 'git repository'
    repository .
    run -123 inside 'echo edit >a' --accept true --accept-on commit --require-changes
    ended rejected no_changes
    contains "$output" 'made no commit'
}

@test "dirty is false for a whole commit, and no flag in the run's index hides an edit" {
    repository .
    commit .gitignore '*.pyc'
    run -0 inside 'echo new | tee a new >x.pyc; git add -A; git commit -qm all'
    lacks "$output" differs
    same "$(field .git.dirty)" false
    adopt
    inside 'git commit -q --allow-empty -m none; git update-index --assume-unchanged a; echo x >a'
    same "$(field .git.dirty)" true
    inside true
    same "$(field .git.dirty)" null
}

@test "ignored files satisfy require_changes only with a notice, and never as unignored" {
    repository .
    commit .gitignore $'*.pyc\nbuild/'
    run -0 box_contract '{command: ["touch", "a.pyc", "b.pyc"], accept: {require_changes: true}}'
    contains "$output" 'only files that git ignores'
    same "$(field '.changes | [.count, .ignored, .files[0].ignored]')" '[2,2,true]'
    run -123 inside 'rm a.pyc; mkdir -p build/deep; touch build/deep/out' --require-changes
    ended rejected no_changes
    run -123 inside 'rm -r build' --require-changes

    touch tracked.pyc && git add -f tracked.pyc
    inside 'echo edit >tracked.pyc' --require-changes
    inside 'rm -r sub; ln -s /tmp sub; touch :odd' --require-changes
    same "$(field '.changes | [.count, .ignored]')" '[3,0]'
}

@test "unignored follows .gitignore without a repository, and under the external kind" {
    echo '*.pyc' >.gitignore
    run -123 inside 'touch a.pyc' --require-changes
    inside 'touch a.py' --require-changes
    repository .
    run -123 box_contract '{command: ["touch", "b.pyc"], boundary: {kind: "external"},
        accept: {require_changes: "unignored"}}' --external-owner me
    ended rejected no_changes
}

@test "ignored output crowds an edit out of neither the receipt nor show" {
    repository .
    commit .gitignore build/
    inside 'mkdir build; (cd build; seq 10100 | xargs touch); touch sub/edit zz' --accept true
    same "$(field '.changes | [.count, .ignored, [.files[] | select(.ignored | not) | .path]]')" \
        '[10102,10100,["sub/edit","zz"]]'
    run -0 tallybox show
    contains "$output" '10,102 files, 10,100 of them ignored by git'
    contains "$output" 'added     zz'
}

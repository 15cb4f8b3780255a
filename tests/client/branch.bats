#!/usr/bin/env bats
# `apply --branch`.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git
load ../support/stage
load ../support/proof

setup() {
    git_setup
    numbered_repository
}

# stays STATUS TEXT APPLY_ARGS...: `apply` fails, and changes no ref, file or index.
stays() {
    local before
    before=$(git for-each-ref && git ls-files --stage && tree .)
    run "-$1" tallybox apply "${@:3}"
    contains "$output" "$2"
    same "$(git for-each-ref && git ls-files --stage && tree .)" "$before"
}

@test "the commit has the signed patch alone, and the working tree, index and HEAD stay" {
    staged 'echo more >>list; rm a; echo new >sub/new'
    echo mine >>list && echo staged >sub/b && git add sub/b && touch untracked
    before=$(state_of .git/index .git/HEAD a list sub untracked)
    run -0 tallybox apply --branch topic/fix
    contains "$output" "committed $(git rev-parse --short=12 topic/fix) on topic/fix"
    same "$(state_of .git/index .git/HEAD a list sub untracked)" "$before"
    same "$(git diff --name-status main topic/fix | xargs)" 'D a M list A sub/new'
    same "$(git log -1 --format='%an|%s' topic/fix)" 'Ada Caller|Change a and 2 more'
    gate 0 main..topic/fix exactly
    git fsck --no-dangling
    stays 0 'had already committed' --branch topic/fix
}

@test "a second machine needs the receipt, the patch and the public key, and one commit of history" {
    staged 'echo more >>list; chmod +x a' --accept true
    cp "$(field .stage.patch)" "$HOME/.config/tallybox/key.pub" "$ROOT"
    git clone -q --depth 1 "file://$WS" "$OUT" && cd "$OUT"
    rm -rf "$HOME/.config" "$HOME/.local" && mv "$WS" "$ROOT/away"
    stays 2 'no public key' --branch fix "$RECEIPT"
    tallybox apply --key "$ROOT/key.pub" --branch fix "$RECEIPT"
    gate 0 main..fix exactly --key "$ROOT/key.pub"
    [[ ! -e $HOME/.config/tallybox/key ]]
    echo >>"$ROOT/changes.patch"
    stays 2 'forged or damaged' --key "$ROOT/key.pub" --branch other "$RECEIPT"
}

@test "a new branch starts where the run began, even if HEAD has moved since" {
    staged 'echo more >>list'
    commit list later
    tallybox apply --branch fix
    same "$(git rev-parse fix^)" "$(git rev-parse main^)"
    gate 0 main..fix exactly
}

@test "a branch that has moved is never overwritten" {
    git branch unmoved
    staged 'echo more >>list'
    tallybox apply --branch unmoved
    git switch -q unmoved && commit a mine && git switch -q main
    stays 1 'stays as it is' --branch unmoved
    git branch -f old main^
    stays 1 'stays as it is' --branch old
    commit a later
    stays 1 'stays as it is' --branch main
}

@test "a branch that moves while the commit is signed stays where it was moved" {
    printf '#!/bin/sh\ngit branch -f fix main^ >&2; cat >/dev/null; echo "\n[GNUPG:] SIG_CREATED " >&2; echo x\n' >"$OUT/sign"
    chmod +x "$OUT/sign"
    git config gpg.program "$OUT/sign" && git config commit.gpgSign true
    staged 'touch new'
    for _ in absent present; do
        run -1 tallybox apply --branch fix
        contains "$output" 'fix stays as it is'
        same "$(git rev-parse fix)" "$(git rev-parse main^)"
        git branch -f fix main
    done
}

@test "on the branch that is checked out, the patch lands too, and the user's other work stays" {
    staged 'sed -i s/^20/twenty/ list; rm a; touch new'
    sed -i s/^5/five/ list && echo staged >sub/b && git add sub/b
    tallybox apply --branch main
    same "$(git status --porcelain)" $' M list\nM  sub/b'
    same "$(grep -c 'five\|twenty' list) $(git show HEAD:list | grep -c 'five\|twenty')" '2 1'
    gate 0 HEAD^! exactly
    contains "$(tallybox list)" " yes "
}

@test "a patch that has landed is committed afterwards, there or on another branch" {
    landed 'echo more >>list'
    tallybox apply --branch fix
    tallybox apply --branch main
    same "$(git status --porcelain)$(git diff main fix)" ''
    gate 0 HEAD^! exactly
}

@test "a conflict in the working tree, the index or a merge stops a commit on the checked-out branch" {
    staged 'sed -i s/^20/twenty/ list'
    sed -i s/^20/score/ list
    stays 1 conflict --branch main
    git add list && git restore --source HEAD list
    stays 1 'unstage it' --branch main
    git reset -q && git rev-parse HEAD^ >.git/MERGE_HEAD
    stays 1 'middle of a merge' --branch main
}

@test "uncommitted files stay out of the commit, which is exact once they are committed" {
    sed -i s/^18/mine/ list && touch untracked
    staged 'sed -i s/^20/twenty/ list'
    run -0 tallybox apply --branch dirty
    contains "$output" '--allow-rebased'
    same "$(git diff --numstat main dirty | xargs)" '1 1 list'
    gate 1 main..dirty 'another base'
    gate 0 main..dirty 'another base' --allow-rebased
    git add -A && git commit -qm mine
    tallybox apply --branch clean
    gate 0 main..clean exactly
    touch newer && staged 'echo more >newer'
    stays 1 'commit the files that the run began with' --branch none
}

@test "a part and then the rest make two commits, and neither passes" {
    staged 'touch one two'
    tallybox apply --exclude two --branch fix
    tallybox apply --branch fix
    same "$(git log --format= --name-only main..fix | xargs)" 'two one'
    gate 1 main..fix '2 of 2 commits failed'
}

@test "held files and failed runs need their flags, and the advice keeps --branch" {
    run staged 'mkdir .vscode; touch .vscode/tasks.json new'
    stays 1 'tallybox apply --branch fix --write' --branch fix
    tallybox apply --branch fix --write .vscode
    contains "$(tallybox show --markdown fix)" '`.vscode/tasks.json`'
    gate 1 main..fix review_required
    run staged 'touch new' --accept false
    stays 1 --force --branch failed
    lacks "$output" --accept
}

@test "the user's signing applies, and no hook runs" {
    ssh-keygen -q -t ed25519 -N '' -f "$ROOT/ssh"
    echo "ada@example.com $(<"$ROOT/ssh.pub")" >"$ROOT/signers"
    git config gpg.format ssh && git config user.signingKey "$ROOT/ssh" && git config commit.gpgSign yes
    for hook in pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction; do
        install /dev/stdin ".git/hooks/$hook" <<<"#!/bin/sh"$'\n'"touch $OUT/hook"
    done
    proven 'touch new' main
    [[ ! -e $OUT/hook ]]
    git -c gpg.ssh.allowedSignersFile="$ROOT/signers" verify-commit main
    gate 0 main^! exactly
    rm "$ROOT"/ssh*
    staged 'touch newer'
    stays 1 'git failed' --branch main
}

@test "--message is the user's own, trailers included" {
    staged 'touch new'
    git config trailer.tallybox-proof.key Renamed
    tallybox apply --branch fix --message $'#1: Add it\n\n---\nWhy.\n\nSigned-off-by: Ada <ada@example.com>'
    git config --remove-section trailer.tallybox-proof
    same "$(git log -1 --format='%s|%(trailers:keyonly,separator=|)' fix)" '#1: Add it|Signed-off-by|Tallybox-Proof'
    gate 0 main..fix exactly
}

@test "the run's commits give the message, and their trailers stay text" {
    staged 'touch one; git add .; git commit -qm "fix: add one" -m "Because." -m "Signed-off-by: Boss <b@example.com>"
        touch two; git add .; git commit -qm "Add two"'
    tallybox apply --branch fix
    same "$(git log --format=%B main..fix | head -n -2 | cut -c 1-20)" $'fix: add one\n\nBecause.\n\n> Signed-off-by: Bos\n\nAdd two'
    gate 0 main..fix exactly
    echo >>"$(field .git.bundle)"
    tallybox apply --branch other
    same "$(git log -1 --format=%s other)" 'Change one and 1 more'
}

@test "bad names, flags and places are refused with the cause" {
    staged 'touch new'
    git branch a/b && git worktree add -q -b elsewhere "$OUT" && git symbolic-ref refs/heads/alias refs/heads/main
    for name in '' HEAD -x 'a b' a..b x.lock $'a\nb'; do
        stays 1 'no branch of that name' "--branch=$name"
    done
    stays 1 'without refs/heads' --branch refs/heads/x
    stays 1 'beside a/b' --branch a
    stays 1 'checked out in' --branch elsewhere
    stays 1 'stands for' --branch alias
    for flag in --reverse --commit --accept=true --ignored=x; do
        stays 1 "drop ${flag%=*}" --branch fix "$flag" "$RECEIPT"
    done
    stays 1 'add --branch' --message x
    stays 1 'is empty' --branch fix --message ' '
    git config user.useConfigOnly true && git config --global --unset user.email
    stays 1 'user.email' --branch fix
    staged true
    stays 1 'nothing to commit' --branch fix
    mkdir "$ROOT/plain" && cd "$ROOT/plain" && staged 'touch new'
    run -1 tallybox apply --branch fix
    contains "$output" 'needs a git repository'
}

@test "list names a run's commit, and prune takes a whole patch on a branch for landed" {
    staged 'touch one two'
    tallybox apply --only one --branch part
    tallybox prune --older-than 0
    same "$(tallybox list --json | jq -c '[.applied, .commit]')" '[false,null]'
    tallybox apply --branch fix
    same "$(tallybox list --json | jq -r .commit)" "$(git rev-parse fix)"
    contains "$(tallybox list)" ' branch '
    tallybox prune --older-than 0
    same "$(tallybox list --json)" ''
    gate 0 main..fix exactly
}

@test "a subdirectory's patch is not committed at another place" {
    (cd sub && staged 'touch new')
    stays 1 'other lines than were checked' --workspace . --branch fix "$RECEIPT"
}

@test "a branch that git is rebasing, bisecting or patching stays as it is, also with reftables" {
    newer_git
    cd "$OUT" && WS=$OUT numbered_repository --ref-format=reftable
    staged 'touch new' "${RUN_FLAGS[@]}"
    git branch topic && git worktree add -q "$ROOT/linked" topic
    GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git -C "$ROOT/linked" rebase -qi HEAD^ 2>/dev/null
    stays 1 'is rebasing' --branch topic
    git bisect start HEAD HEAD~2 >/dev/null
    stays 1 'bisecting main' --branch main
    git bisect reset >/dev/null 2>&1
    run ! git cherry-pick HEAD
    stays 1 'in the middle' --branch main
    git cherry-pick --abort
    run ! git am <<<"$(git format-patch --stdout -1)"
    stays 1 'in the middle' --branch main
    git am --abort
    tallybox apply --branch main
    gate 0 main^! exactly
}

@test "a ref that is locked is named, with what has landed" {
    staged 'touch new'
    touch .git/refs/heads/main.lock
    run -1 tallybox apply --branch main
    contains "$output" 'the patch has landed in your files, but main stays'
    rm .git/refs/heads/main.lock
    tallybox apply --branch main
    same "$(git status --porcelain)" ''
}

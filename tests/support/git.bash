# Repositories for the git tests. Load it after common.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154

git_setup() {
    common_setup
    printf '%s\n' '[user]' 'name = Ada Caller' 'email = ada@example.com' '[init]' \
        'defaultBranch = main' '[protocol "file"]' 'allow = always' '[advice]' \
        'detachedHead = false' >"$HOME/.gitconfig"
    MAIN=$ROOT/main
}

setup() {
    git_setup
}

# commit FILE [TEXT]: on the host, in the current repository.
commit() {
    mkdir -p "$(dirname "$1")"
    echo "${2:-$1}" >"$1"
    git add -- "$1"
    git commit -qm "host: $1"
}

# repository DIR [INIT_FLAGS...]: two commits on main, of `a` and `sub/b`.
repository() {
    git init -q "${@:2}" "$1"
    (cd "$1" && commit a && commit sub/b)
}

# linked_worktree: $WS is a worktree of $MAIN, on the branch `task`.
linked_worktree() {
    repository "$MAIN"
    git -C "$MAIN" worktree add -q -b task "$WS"
}

# inside SCRIPT [RUN_FLAGS...]
inside() {
    box "${@:2}" -- sh -ec "$1"
}

# start_paused FIRST [SECOND [RUN_FLAGS...]]: runs one script, and the other after `resume`.
start_paused() {
    start tallybox run --receipt "$RECEIPT" --write "$OUT" "${@:3}" -- sh -ec \
        "$1; touch '$OUT/ready'; until test -e '$OUT/go'; do sleep 0.02; done; ${2:-}"
    eventually test -e "$OUT/ready"
}

resume() {
    touch "$OUT/go"
    finish
}

# state_of PATH...: every name, inode, time and byte below them.
state_of() {
    find "$@" -printf '%p %y %m %i %T@ %C@ %l\n' | sort
    find "$@" -type f -exec sha256sum {} + | sort
}

# adopt: runs the commands that `show` prints.
adopt() {
    local commands
    commands=$(tallybox show "$RECEIPT" | sed -n '/to adopt them:/,/^$/s/^ \{13\}//p')
    contains "$commands" git
    (cd / && sh -ec "$commands")
}

subjects() {
    git log --format=%s "$@" | paste -sd ,
}

# works_privately GIT_STATE...: the usual commands work inside, leave those paths as they were, and
# can be adopted. $RUN_FLAGS go to `tallybox run`.
works_privately() {
    local before head
    before=$(state_of "$@")
    inside '
        test -z "$(git status --porcelain)"
        echo one >new && git add new && git commit -qm first
        git checkout -q -b side && echo side >new && git commit -qam aside && git checkout -q -
        echo stashed >new && git stash -q
        echo two >new && git commit -qam second
        git gc -q --prune=now && git fsck --no-dangling' "${RUN_FLAGS[@]}"
    ended succeeded null
    same "$(state_of "$@")" "$before"

    head=$(field .git.head)
    run ! git cat-file -e "$head"
    git bundle verify -q "$(field .git.bundle)"
    adopt
    same "$(git rev-parse HEAD)" "$head"
    same "$(subjects -2)" second,first
    same "$(git log -1 --format='%an <%ae>')" 'Ada Caller <ada@example.com>'
    same "$(git show side:./new)" side
    same "$(git show 'stash@{0}:./new')" stashed
    same "$(git status --porcelain)" ''
    git fsck --no-dangling
}

# newer_git: puts a git with reftables, and git-lfs, first on the PATH, inside and out.
newer_git() {
    local prefix=$TALLYBOX_CACHE/toolchains/git
    [[ -x $prefix/bin/git || -n ${CI:-} ]] || skip "tools/fetch/toolchains has not run"
    PATH=$prefix/bin:$PATH
    RUN_FLAGS=(--read "$prefix")
}

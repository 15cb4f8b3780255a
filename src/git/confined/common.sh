#!/bin/sh
# Each of the other scripts is appended to this one. It starts in a staging repository, which the
# worker made from the host's as it was at launch, so none of the run's hooks, settings or replace
# refs apply. What a script prints to stdout is parsed by git/records.c.
set -eu
exec >records
staging=$PWD
export GIT_DIR="$staging" GIT_CONFIG_GLOBAL=/dev/null GIT_NO_REPLACE_OBJECTS=1 GIT_REF_PARANOIA=0
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C
# A run could forge the commit graph, the multi-pack index or a bitmap, to hide commits.
export GIT_CONFIG_COUNT=4 GIT_CONFIG_KEY_0=core.commitGraph GIT_CONFIG_VALUE_0=false \
    GIT_CONFIG_KEY_1=core.multiPackIndex GIT_CONFIG_VALUE_1=false \
    GIT_CONFIG_KEY_2=pack.useBitmaps GIT_CONFIG_VALUE_2=false \
    GIT_CONFIG_KEY_3=core.fsmonitor GIT_CONFIG_VALUE_3=false

fail() {
    echo "$*" >&2
    exit 1
}

# copy FROM TO NAME...: copies those of the names that exist, and follows no symlink.
copy() {
    from=$1 to=$2
    shift 2
    for name; do
        test -e "$from/$name" || test -L "$from/$name" || continue
        test "$name" = "${name%/*}" || mkdir -p "$to/${name%/*}"
        cp -RP "$from/$name" "$to/$name"
    done
}

# Drops entries from the front of PATH until git can read reftables: the system's may be too old.
choose_git() {
    printf '[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\n' >>view/config
    search=$PATH
    while ! git --git-dir=view rev-parse 2>/dev/null; do
        test "$PATH" != "${PATH#*:}" || { PATH=$search && return; }
        PATH=${PATH#*:}
    done
}

# Completes `view`: a repository with untrusted refs, and the staging one's settings and objects.
open_view() {
    trap_file=$(find view ! -type f ! -type d -print -quit)
    test -z "$trap_file" || fail "${trap_file#view/} is not a regular file"
    mkdir -p view/refs
    cp config view/
    ln -s ../objects view/objects
    test ! -d view/reftable || choose_git
}

# list_refs GIT_DIR: sets $head and $branch, and writes the files `refs.all` and `stashes.all`.
list_refs() {
    GIT_REF_PARANOIA=1 git --git-dir="$1" for-each-ref \
        --format='%(objectname) %(refname) %(symref)' >refs.all 2>warnings || fail "$(cat warnings)"
    head=$(git --git-dir="$1" rev-parse --quiet --verify HEAD) || true
    branch=$(git --git-dir="$1" symbolic-ref --quiet HEAD) || true
    : >stashes.all
    stash=$(awk '$2 == "refs/stash" { print $1 }' refs.all)
    test -n "$stash" || return 0
    git --git-dir="$1" log --walk-reflogs --format='%H %ct %gs' refs/stash -- >stashes.log
    awk -v latest="$stash" 'NR == 1 { first = $1 } { lines[NR] = $0 }
        END { while (NR) print lines[NR--]; if (first != latest) print latest, 0, "stash" }' \
        stashes.log >stashes.all
}

print_heads() {
    test -z "$head" || printf 'head %s\n' "$head"
    test -z "$branch" || printf 'branch %s\n' "$branch"
}

# clear_objects DIRECTORY: removes the special files from a run's objects, and resets its alternates.
# Git would wait for ever on a FIFO, whether there or in a directory that the alternates name.
clear_objects() {
    if test -L "$1" || test ! -d "$1"; then fail "objects is not a folder"; fi
    chmod u+rwx "$1"
    find "$1" -mindepth 1 -maxdepth 1 -type d -exec chmod u+rwx {} +
    find "$1" -mindepth 1 -maxdepth 2 ! -type f ! -type d -delete
    rm -rf "$1/info/alternates"
    copy objects "$1" info/alternates
}

# find_work RUN_GIT_DIR ORIGIN: as list_refs, and writes what is new to `refs.new` and `stashes.new`.
# ORIGIN lists the refs that the directory began with. `known` gets the ids that the host's refs have.
find_work() {
    clear_objects "$1/objects"
    export GIT_ALTERNATE_OBJECT_DIRECTORIES="$1/objects"
    mkdir view
    copy "$1" view HEAD packed-refs refs reftable logs/HEAD logs/refs/stash
    for worktree in "$1"/worktrees/*; do
        test -f "$worktree/commondir" || continue
        added=view/worktrees/${worktree##*/}
        mkdir -p "$added"
        copy "$worktree" "$added" HEAD gitdir reftable logs/HEAD
    done
    open_view
    list_refs view
    ! grep 'ignoring broken ref' warnings >&2 || exit 1

    # A shallow fetch leaves refs whose history stops where the host's does not.
    skipped='^refs/stash$'
    if test -f "$1/shallow" && test "$(cat "$1/shallow")" != "$(cat shallow 2>/dev/null)"; then
        skipped="$skipped|^refs/remotes/"
    fi
    awk -v skipped="$skipped" 'FILENAME != "refs.all" { had[$1, $2]; next }
        NF == 2 && $2 !~ skipped && !(($1, $2) in had) { print $1, $2 }' \
        packed-refs "$2" refs.all >refs.new
    cut -d ' ' -f 1 HEAD packed-refs >known
    test ! -f logs/refs/stash || cut -d ' ' -f 2 logs/refs/stash >>known
    unknown stashes.all >stashes.new
}

# unknown FILE...: prints the lines whose first word is not the id of one of the host's refs.
unknown() {
    awk 'FILENAME == "known" { known[$1]; next } NF && !($1 in known)' known "$@"
}

#!/usr/bin/env bats
# Git inside has none of the contents that the boundary hides, and goes on working.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154,SC2164

load ../support/common
load ../support/git

# Prints every object that git has, and every other file that is not the system's.
EVERYTHING='git cat-file --batch-all-objects --batch | tr -d "\0"
    for store in $(find /tallybox -name objects -type d); do
        GIT_OBJECT_DIRECTORY=$store git cat-file --batch-all-objects --batch | tr -d "\0"
    done
    find /tallybox "$(git rev-parse --git-dir)" -type f -exec cat {} + | tr -d "\0"'

# Versions of ops/prod.yml in the history, on a branch, in a stash and in the index.
monorepo() {
    repository . "$@"
    commit ops/.gitignore '*.tmp'
    commit ops/.gitattributes '*.yml text'
    commit ops/prod.yml 'SECRET old'
    git checkout -q -b other && commit ops/prod.yml 'SECRET aside' && git checkout -q main
    commit ops/prod.yml 'SECRET now'
    git tag -am release v1
    git notes add -m 'a note'
    echo 'SECRET stashed' >ops/prod.yml && git stash -q
    commit sub/b visible
}

hides_secret() {
    run -0 inside "! git show HEAD:ops/prod.yml && git show HEAD:sub/b && { $EVERYTHING; }" "$@"
    lacks "$output" SECRET
    contains "$output" visible
}

snapshots() {
    find "$HOME/.local/state/tallybox/git-snapshots" -mindepth 1 -maxdepth 1 2>/dev/null | wc -l
}

@test "a denied tracked file is in no commit, stash, index or object file" {
    monorepo
    echo 'SECRET staged' >ops/prod.yml && git add ops
    hides_secret --deny ops/prod.yml
    git gc -q
    hides_secret --deny ops --stage keep
    rm ops/prod.yml
    hides_secret --deny ops/prod.yml
}

@test "a denied file is not readable under the name that it had before" {
    repository .
    commit sub/b visible
    commit settings.yml SECRET
    mkdir ops && git mv settings.yml ops/prod.yml && git commit -qm moved
    hides_secret --deny ops/prod.yml
}

@test "a subfolder's git has no contents from outside it, until the root is granted" {
    monorepo --object-format=sha256
    cd sub
    hides_secret
    contains "$output" 'git show -- .'
    same "$(inside 'git show HEAD:ops/prod.yml' --read ..)" 'SECRET now'
    hides_secret --read .. --deny ../ops/prod.yml
}

@test "a grant of the objects shows a denied file's history" {
    monorepo
    same "$(inside 'git show HEAD:ops/prod.yml' --deny ops --read .git/objects)" 'SECRET now'
}

@test "another worktree of the repository does not show the denied file's history" {
    monorepo
    git worktree add -q --detach inner HEAD~5
    hides_secret --deny ops/prod.yml
}

@test "a rebase under way does not show a denied file's patch" {
    monorepo
    git checkout -q other
    run ! git rebase --apply main
    grep -rq SECRET .git/rebase-apply
    hides_secret --deny ops/prod.yml
}

@test "a denied file of a submodule is hidden there" {
    mkdir "$ROOT/library" && (cd "$ROOT/library" && monorepo)
    repository .
    git submodule -q add "$ROOT/library" library && git commit -qm library
    run -0 inside "cd library; git show HEAD:sub/b; $EVERYTHING" --deny library/ops/prod.yml
    lacks "$output" SECRET
    contains "$output" visible
}

@test "Git LFS's store shows only the visible files" {
    newer_git
    repository .
    git lfs install --local >/dev/null && git lfs track '*.bin' >/dev/null && git add .
    commit ops/key.bin SECRET
    commit sub/picture.bin large
    cd sub
    run -0 inside "rm picture.bin; git checkout -q .; test \$(cat picture.bin) = large
        $EVERYTHING" "${RUN_FLAGS[@]}"
    lacks "$output" SECRET
}

@test "the usual commands give the host's answers in a subfolder, with no complaint" {
    monorepo
    git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),library"
    commit .gitmodules $'[submodule "library"]\npath = library\nurl = ../library'
    mkdir library
    cd sub
    echo staged >new && git add new && echo edit >b
    local script='git status --short; git diff; git diff --cached; git log --all --decorate
        git log -p -- .; git blame -s HEAD b; git describe; git stash list; git grep visible HEAD'
    same "$(inside "$script" --quiet 2>&1)" "$(sh -ec "$script")"
    same "$(inside "$script" --quiet --stage keep 2>&1)" "$(sh -ec "$script")"
}

@test "a denied file in a subfolder stays as it was through stash, reset and commit" {
    monorepo
    commit ops/open.yml
    cd ops
    inside 'echo 1 >open.yml; git stash -q -u; git reset -q --hard; git stash pop -q; git add -A
        git commit -m edit; test -z "$(git status --porcelain)"' --deny prod.yml
    adopt
    same "$(git show --format= --name-only) $(<prod.yml)" 'ops/open.yml SECRET now'
}

@test "what the host has staged out of sight is not in the run's commit" {
    monorepo
    git mv ops/prod.yml ops/moved.yml && echo more >>ops/moved.yml && git add ops
    cd sub
    inside 'test -z "$(git status --porcelain)"; echo new >new; git add new; git commit -m new'
    git fetch -q "$(field .git.bundle)"
    same "$(git show --format= --name-status FETCH_HEAD)" $'A\tsub/new'
}

@test "a commit that names hidden contents at a visible path is not saved" {
    monorepo
    cd sub
    run ! inside 'git update-index --add --cacheinfo "100644,$(git rev-parse HEAD:ops/prod.yml),sub/leak"
        git update-ref HEAD "$(git commit-tree -p HEAD -m leak "$(git write-tree --missing-ok)")"' \
        --accept-on commit --accept 'cat leak'
    lacks "$output" SECRET
    same "$(field '"\(.reason) \(.git.bundle)"')" 'git_unsaved null'
    inside 'echo "*.tmp" >same-as-outside; git add .; git commit -qm same'
}

@test "a long history is cut, and commits on it are adopted" {
    monorepo
    local n
    for n in {1..1100}; do
        printf 'commit refs/heads/main\ncommitter A <a@b> %d +0000\ndata 0\n' $((4000000000 + n))
        ((n > 1)) || echo 'from refs/heads/main^0'
        ((n < 1100)) || echo 'merge refs/heads/other'
    done | git fast-import --quiet
    cd sub
    same "$(inside 'git log -- . >/dev/null; git rev-list --count --first-parent HEAD')" 1001
    works_privately "$WS/.git"
}

@test "the snapshot is made once for a commit, few are kept, and none where nothing tracked is hidden" {
    monorepo
    echo untracked >.env
    inside true --deny .env
    same "$(snapshots)" 0
    cd sub
    strace -f -qq -o "$ROOT/trace" -e trace=execve tallybox run -- true
    grep -q '"git"' "$ROOT/trace"
    touch b && git status >/dev/null
    strace -f -qq -o "$ROOT/trace" -e trace=execve tallybox run -- true
    run ! grep '"git"' "$ROOT/trace"
    for n in {1..9}; do
        commit b "$n"
        same "$(inside 'git show HEAD:./b')" "$n"
    done
    same "$(snapshots)" 8
}

@test "shallow, partial and sparse clones, and split indexes, get a snapshot that works" {
    mkdir "$MAIN" && (cd "$MAIN" && monorepo && git config uploadpack.allowFilter true)
    local flag
    for flag in --depth=2 --filter=blob:none --filter=tree:0 --sparse; do
        git clone -q "$flag" "file://$MAIN" "$WS/clone$flag"
        cd "$WS/clone$flag"
        [[ $flag != --sparse ]] || git sparse-checkout set --sparse-index sub
        [[ $flag != --depth=2 ]] || git update-index --split-index
        hides_secret --deny ops/prod.yml
        cd sub
        hides_secret
        inside 'git log >/dev/null; echo edit >b; git commit -qam edit'
        adopt
        same "$(git show --format= --name-only)$(git status --porcelain)" sub/b
    done
}

@test "a repository with reftables gets a snapshot, which a staged check sees too" {
    newer_git
    monorepo --ref-format=reftable
    cd sub
    hides_secret "${RUN_FLAGS[@]}"
    works_privately "$WS/.git"
    inside 'echo edit >b' --stage keep --accept 'git diff --name-only | grep -x sub/b' "${RUN_FLAGS[@]}"
}

@test "a repository without commits keeps its staged files hidden" {
    git init -q && mkdir ops sub
    echo SECRET >ops/prod.yml && echo visible >sub/b && git add .
    run -0 inside "git commit -qm first; git ls-tree -r --name-only HEAD; $EVERYTHING" --deny ops
    lacks "$output" SECRET
    contains "$output" sub/b
}

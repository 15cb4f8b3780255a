#!/usr/bin/env bats
# Private git in each way that a repository can be laid out.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2164
# bats file_tags=long

load ../support/common
load ../support/git

teardown() {
    common_teardown
    rm -rf "${ELSEWHERE:-}"
}

@test "a plain repository" {
    repository .
    works_privately .git
    same "$(git branch --show-current)" main
}

@test "packed refs and objects, tags and remote branches" {
    repository "$MAIN"
    git -C "$MAIN" tag -a -m release v1 HEAD~
    git clone -q "$MAIN" .
    git gc -q
    git branch loose/name
    run -0 inside 'git for-each-ref; git describe; git status -sb'
    same "$output" "$(git for-each-ref && git describe && git status -sb)"
    works_privately .git
}

@test "a linked worktree, whose main checkout stays out of sight" {
    linked_worktree
    inside "test ! -e '$MAIN/a'; test \$(git branch --show-current) = task"
    works_privately .git "$MAIN"
    same "$(subjects main)" 'host: sub/b,host: a'
}

@test "a linked worktree whose main checkout is granted too" {
    linked_worktree
    local before
    before=$(state_of "$MAIN/.git")
    inside "git -C '$MAIN' log -1 >/dev/null; ! git -C '$MAIN' branch made" --write "$MAIN"
    same "$(state_of "$MAIN/.git")" "$before"
    RUN_FLAGS=(--write "$MAIN")
    works_privately .git "$MAIN/.git"
}

@test "a linked worktree inside its main checkout, from either side" {
    repository .
    echo /trees >.git/info/exclude
    git worktree add -q -b task trees/one
    local before
    before=$(state_of .git trees/one/.git)
    inside 'git gc -q; cd trees/one; git commit -q --allow-empty -m nested'
    same "$(state_of .git trees/one/.git)" "$before"
    adopt
    same "$(subjects -1 task)" nested
    cd trees/one
    works_privately "$WS/.git"
}

@test "a worktree of a bare repository" {
    repository "$ROOT/source"
    git clone -q --bare "$ROOT/source" "$MAIN.git"
    git -C "$MAIN.git" worktree add -q "$WS" main
    works_privately .git "$MAIN.git"
}

@test "a folder that holds a bare repository and its worktrees" {
    repository "$ROOT/source"
    git clone -q --bare "$ROOT/source" .bare
    echo 'gitdir: ./.bare' >.git
    git worktree add -q main main
    local before
    before=$(state_of .bare)
    inside 'cd main; git commit -q --allow-empty -m below'
    same "$(state_of .bare)" "$before"
    adopt
    same "$(subjects -1 main --)" below
}

@test "a separate git directory" {
    repository . --separate-git-dir "$MAIN.git"
    works_privately .git "$MAIN.git"
}

@test "a .git that is a link to a folder" {
    repository .
    mv .git "$MAIN.git"
    ln -s "$MAIN.git" .git
    works_privately .git "$MAIN.git"
}

@test "extensions.worktreeConfig, with the worktree's own settings" {
    linked_worktree
    git config extensions.worktreeConfig true
    git config --worktree core.abbrev 17
    run -0 inside 'git status --short; git rev-parse --short HEAD'
    same "${#output}" 17
    works_privately "$MAIN"
}

with_submodule() {
    repository "$ROOT/library"
    repository "$1"
    git -C "$1" submodule -q add "$ROOT/library" deps/library
    git -C "$1" commit -qm 'host: library'
}

@test "commits in a submodule and in its parent are both saved" {
    with_submodule .
    local before
    before=$(state_of .git deps/library/.git)
    inside 'git submodule status >/dev/null
            (cd deps/library; echo fix >a; git commit -qam inner)
            git commit -qam outer'
    same "$(state_of .git deps/library/.git)" "$before"
    adopt
    same "$(subjects -1) $(cd deps/library && subjects -1)" 'outer inner'
    same "$(git status --porcelain)" ''
    works_privately .git
}

@test "a submodule as the workspace" {
    with_submodule "$MAIN"
    cd "$MAIN/deps/library"
    works_privately .git "$MAIN/.git"
}

@test "a submodule as the workspace, with its parent granted" {
    with_submodule "$MAIN"
    cd "$MAIN/deps/library"
    RUN_FLAGS=(--write "$MAIN")
    inside 'git -C ../.. status' "${RUN_FLAGS[@]}"
    works_privately .git "$MAIN/.git"
}

@test "a submodule of a linked worktree" {
    with_submodule "$MAIN"
    git -C "$MAIN" worktree add -q -b task "$WS"
    git submodule -q update --init
    inside 'cd deps/library; git commit -q --allow-empty -m inner; cd ../..; git commit -qam outer'
    adopt
    same "$(cd deps/library && subjects -1)" inner
    works_privately "$MAIN"
}

@test "a submodule that is first checked out inside leaves the host's git working" {
    with_submodule "$MAIN"
    git clone -q "$MAIN" .
    run -0 inside 'git -c protocol.file.allow=always submodule -q update --init
        cd deps/library; git -c user.name=A -c user.email=a@b.c commit -q --allow-empty -m inner' \
        --read "$ROOT/library"
    contains "$output" 'has not checked out the submodule'
    git status
    git -C "$ROOT/library" fetch -q "$(field .git.bundle)" HEAD
    same "$(cd "$ROOT/library" && subjects -1 FETCH_HEAD)" inner
}

@test "a shallow clone" {
    repository "$MAIN"
    git clone -q --depth 1 "file://$MAIN" .
    works_privately .git
    same "$(subjects)" 'second,first,host: sub/b'
}

@test "a partial clone that lacks old blobs" {
    repository "$MAIN"
    (cd "$MAIN" && commit a later && git config uploadpack.allowFilter true)
    git clone -q --filter=blob:none "file://$MAIN" .
    works_privately .git
}

@test "a clone that borrows objects needs its lender granted, and says so" {
    repository "$MAIN"
    git clone -q --shared "$MAIN" .
    run -125 inside true
    ended refused boundary_required
    same "$(field '.required.grants[0].path')" "$MAIN/.git/objects"
    RUN_FLAGS=(--read "$MAIN/.git/objects")
    works_privately .git "$MAIN"
}

@test "a branch with no commit yet" {
    git init -q
    inside true
    same "$(field '.git | [type, .head, .bundle]')" '["object",null,null]'
    works_privately .git
    same "$(subjects main)" second,first
}

@test "a detached HEAD" {
    repository .
    git checkout -q HEAD~
    works_privately .git
    same "$(git branch --show-current)" ''
    same "$(subjects -1 main)" 'host: sub/b'
}

@test "a sparse checkout with a sparse index" {
    repository .
    commit kept/c
    git sparse-checkout set --sparse-index kept
    works_privately .git
    [[ ! -e sub ]]
    git cat-file -e HEAD:sub/b
}

@test "a split index of version 4" {
    repository .
    git update-index --index-version 4 --split-index
    git config splitIndex.maxPercentChange 100
    commit a changed
    commit sub/c
    git rm -q sub/b
    git commit -qm removed
    run -0 inside 'git ls-files --stage'
    same "$output" "$(git ls-files --stage)"
    works_privately .git
}

@test "SHA-256 ids" {
    repository . --object-format=sha256
    works_privately .git
}

@test "reftables, in a worktree with relative paths" {
    newer_git
    repository "$MAIN" --ref-format=reftable
    git -C "$MAIN" worktree add -q --relative-paths -b task "$WS"
    seq -f 'create refs/tags/v%g HEAD' 500 | git update-ref --stdin
    git tag -d v7
    run -0 inside 'git for-each-ref' "${RUN_FLAGS[@]}"
    same "$output" "$(git for-each-ref)"
    works_privately .git "$MAIN"
}

@test "reftables are read by the caller's git even if the boundary hides it, with stashes and includes" {
    newer_git
    repository . --ref-format=reftable
    printf '[includeIf "onbranch:%s"]\npath = %s\n' main on-main other on-other >>"$HOME/.gitconfig"
    printf '[user]\nname = %s\n' Main >"$HOME/on-main" && printf '[user]\nname = %s\n' Other >"$HOME/on-other"
    echo 1 >a && git stash -q && echo 2 >a && git stash -q
    run -0 inside 'git stash list | wc -l; git config user.name; git commit -q --allow-empty -m new' --quiet
    same "$output" $'2\nMain'
    adopt
    same "$(subjects -1)" new

    PATH=${PATH#*:} run box -- true
    [[ $(/usr/bin/git --version) > 'git version 2.45' ]] || refused enforcement_unavailable 'git 2.45'
}

@test "Git LFS reads the host's files, and each version made inside is saved" {
    newer_git
    repository .
    git lfs install --skip-repo
    git lfs track '*.bin'
    git add .gitattributes
    commit data.bin old
    local before
    before=$(state_of .git)
    inside 'rm data.bin; git checkout -q data.bin; grep -q old data.bin
            echo middle >data.bin; git commit -qam middle
            echo latest >data.bin; git commit -qam latest' "${RUN_FLAGS[@]}"
    same "$(state_of .git)" "$before"
    adopt
    contains "$(git show HEAD:data.bin)" 'oid sha256:'
    git checkout -q HEAD~
    same "$(cat data.bin)" middle
}

@test "a workspace below a readable root has git" {
    repository .
    cd sub
    RUN_FLAGS=(--read "$WS")
    works_privately "$WS/.git"
}

@test "a workspace in no repository can create one, under the caller's name" {
    inside 'git init -q; echo a >a; git add a; git commit -qm made'
    ended succeeded null
    same "$(field .git)" null
    same "$(git log --format='%s %an %D')" 'made Ada Caller HEAD -> main'
}

@test "a worktree and its main checkout under /tmp" {
    ELSEWHERE=$(mktemp -d /tmp/tallybox-test.XXXXXX)
    WS=$ELSEWHERE/ws MAIN=$ELSEWHERE/main
    linked_worktree
    cd "$WS"
    works_privately "$MAIN"
}

@test "a worktree that names its repository through a link" {
    linked_worktree
    ln -s main "$ROOT/link"
    echo "gitdir: $ROOT/link/.git/worktrees/ws" >.git
    works_privately "$MAIN"
}

@test "a path with spaces, quotes, brackets and a dollar sign" {
    WS="$ROOT/[id] it's \"\$HOME\""
    linked_worktree
    cd "$WS"
    works_privately "$MAIN"
}

@test "a merge that the host began can be finished inside" {
    repository .
    git checkout -q -b other
    commit a theirs
    git checkout -q main
    commit a ours
    run ! git merge other
    inside 'git status --short | grep -q "^UU a"; echo both >a; git commit -qam merged'
    adopt
    same "$(git rev-parse HEAD^2)" "$(git rev-parse other)"
    same "$(git status --porcelain)" ''
}

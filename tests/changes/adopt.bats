#!/usr/bin/env bats
# How `apply` adopts commits, and what becomes of a submodule that a run moves or removes.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/stage

with_submodule() {
    repository "$ROOT/library"
    repository .
    git submodule -q add "$ROOT/library" deps/library
    git commit -qm 'host: library'
}

# both_ways SCRIPT CHECK: directly and staged, each in a new copy of the workspace and adopted.
both_ways() {
    local stage
    for stage in '' keep; do
        echo "${stage:-direct}: $1"
        rm -rf "$ROOT/copy" && cp -a "$WS" "$ROOT/copy"
        cd "$ROOT/copy" || return
        inside "$1" ${stage:+--stage "$stage"} --accept 'git status'
        tallybox apply --commit
        same "$(git status --porcelain)" ""
        sh -exc "$2"
    done
}

@test "commits on a new branch make that branch, and leave the current one" {
    repository .
    both_ways 'git checkout -qb fix; echo more >>a; git commit -qam work; git tag v1' "
        test \"\$(git log -1 --format=%D --decorate-refs-exclude=refs/tallybox)\" = 'HEAD -> fix, tag: v1'
        test \$(git rev-parse main) = $(git rev-parse main)"
}

@test "apply and the printed commands adopt alike, and a second apply adds nothing" {
    repository .
    git branch other
    inside 'echo 1 >a; git stash -q; git checkout -q other; git commit -q --allow-empty -m aside
        git checkout -q main; echo 2 >a; git commit -qam work; git branch new'
    cp -a . "$MAIN"
    adopt
    tallybox apply --workspace "$MAIN" "$RECEIPT"
    tallybox apply --workspace "$MAIN" "$RECEIPT"
    refs() { git -C "$1" for-each-ref && git -C "$1" stash list && git -C "$1" status -sb; }
    same "$(refs "$MAIN")" "$(refs "$WS")"
}

@test "in a clone on another branch, or on none, the commits go where its HEAD is" {
    linked_worktree
    staged 'echo more >>a; git commit -qam work'
    git clone -q "$MAIN" "$ROOT/detached" && git -C "$ROOT/detached" checkout -q --detach
    for pair in "$MAIN|main" "$ROOT/detached|"; do
        tallybox apply --commit --workspace "${pair%|*}" "$RECEIPT"
        same "$(git -C "${pair%|*}" log -1 --format=%s):$(git -C "${pair%|*}" branch --show-current)" \
            "work:${pair#*|}"
    done
}

@test "a commit in a submodule is adopted, with or without one in its parent" {
    with_submodule
    inner='cd deps/library; echo fix >a; git commit -qam inner; cd ../..'
    both_ways "$inner; git commit -qam outer" 'test "$(git -C deps/library log -1 --format=%s)" = inner'
    cd "$WS"
    inside "$inner"
    contains "$(tallybox prune --older-than 0)" "kept 1 with"
    tallybox apply
    same "$(tallybox prune --older-than 0) $(cd deps/library && subjects -1)" "removed 1 run inner"
}

@test "a bundle that apply cannot adopt is kept by prune" {
    repository . && repository "$MAIN"
    inside "git commit -q --allow-empty -m here; git -C $MAIN commit -q --allow-empty -m there" --write "$MAIN"
    tallybox apply
    contains "$(tallybox prune --older-than 0)" "removed 0 runs; kept 1"
}

@test "a git that fails while apply checks the commits is a refusal" {
    repository .
    staged 'echo more >>a; git commit -qam work'
    mkdir "$OUT/bin"
    for word in update-index diff-index diff-files rev-list read-tree for-each-ref; do
        printf '#!/bin/sh\ncase " $* " in *" %s "*) echo broken >&2; exit 1; esac\nexec /usr/bin/git "$@"\n' \
            "$word" | install /dev/stdin "$OUT/bin/git"
        PATH=$OUT/bin:$PATH run -1 tallybox apply --commit
        contains "$output" "git failed: broken"
        same "$(<a) $(subjects -1)" "a host: sub/b"
    done
}

@test "a submodule is moved, by itself or with its parent, and works on the host afterwards" {
    with_submodule
    echo '*.o' >.git/modules/deps/library/info/exclude && echo built >deps/library/x.o
    for pair in 'git mv deps/library top|top' 'git mv deps vendor|vendor/library'; do
        both_ways "${pair%|*}; git -C ${pair#*|} commit -q --allow-empty -m inner; git commit -qam moved" "
            cd ${pair#*|}; test \"\$(git log -1 --format=%s)\$(git status --porcelain)\" = inner
            test \"\$(git rev-parse --show-toplevel)\" = \"\$PWD\" -a -e x.o -a ! -e $ROOT/copy/deps/library"
    done
    cd "$WS"
    before=$(tree)$(cat deps/library/.git .git/modules/deps/library/config)
    landed 'git mv deps/library top'
    tallybox apply --reverse
    same "$(tree)$(cat deps/library/.git .git/modules/deps/library/config)" "$before"
}

@test "a submodule of a linked worktree is moved, although its git directory is in no write grant" {
    with_submodule
    for stage in off apply; do
        git -C "$WS" worktree add -q "$OUT/$stage"
        cd "$OUT/$stage"
        git submodule -q update --init
        inside 'git mv deps/library top' --stage "$stage"
        same "$(git -C top rev-parse --show-toplevel)" "$PWD/top"
    done
}

@test "a submodule is removed, and --reverse brings it back" {
    with_submodule
    both_ways 'git rm -q deps/library; git commit -qm removed' 'test ! -e deps/library'
    cd "$WS"
    before=$(tree)
    landed 'git rm -q deps/library'
    [ ! -e deps ]
    tallybox apply --reverse
    same "$(tree)$(git status --porcelain)$(cd deps/library && subjects -1)" "${before}host: sub/b"
}

@test "a run cannot leave a submodule that leads the host's git to a repository of its own" {
    with_submodule
    arm="git init -q /tmp/own; git -C /tmp/own config core.fsmonitor 'touch $OUT/ran'"
    for script in 'cp -R /tmp/own/.git own; echo "gitdir: ../../own" >deps/library/.git' \
        'rm deps/library/.git; cp -R /tmp/own/.git deps/library' \
        'mv deps/library away; cp -R /tmp/own deps/library' \
        'mv deps away; mkdir else; cp -R /tmp/own else/library; ln -s else deps'; do
        for stage in '' apply; do
            echo "${stage:-direct}: $script"
            rm -rf "$ROOT/copy" && cp -a "$WS" "$ROOT/copy" && cd "$ROOT/copy"
            inside "$arm; $script" ${stage:+--stage "$stage"}
            git status || true
            git -C deps/library status || true
            [ ! -e "$OUT/ran" ]
        done
    done
}

@test "a subfolder's commits land on the real history, direct and staged, beside the host's edits" {
    repository .
    commit ops/prod.yml SECRET
    commit .gitattributes 'sub/*.txt eol=crlf'
    echo edited >a
    cd sub
    local hidden work='date +%N >>b; git stash -q; git stash pop -q; printf "x\r\n" >>new.txt
        git add -A; git commit -m inside'
    hidden=$(git rev-parse HEAD:ops)
    inside "$work" --accept-on commit --accept 'git log -1 --format=%s | grep -x inside'
    tallybox apply
    inside "$work" --stage keep --accept 'git log >/dev/null && ! git show HEAD:ops/prod.yml'
    tallybox apply --commit
    same "$(subjects -2) $(git rev-parse HEAD:ops)" "inside,inside $hidden"
    same "$(git status --porcelain) $(<../ops/prod.yml)" ' M a SECRET'
    git fsck --no-dangling
    inside "$work; git rm -q --cached --sparse ../ops/prod.yml; git commit -qm gone" --stage keep
    run -1 tallybox apply --commit
    contains "$output" 'does not hold ops/prod.yml'
}

@test "prune removes the cached snapshots of git's history" {
    repository .
    inside true --deny a
    [[ -n $(ls "$HOME/.local/state/tallybox/git-snapshots") ]]
    tallybox prune --older-than 0
    same "$(ls "$HOME/.local/state/tallybox/git-snapshots")" ''
}

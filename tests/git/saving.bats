#!/usr/bin/env bats
# No commit or stash is lost, however the run goes.
# shellcheck disable=SC2016,SC2154,SC2164
# bats file_tags=long

load ../support/common
load ../support/git

@test "a run that commits nothing is silent, and has a head but no bundle" {
    repository .
    run -0 inside 'echo more >>a; git add a'
    same "$output" ''
    same "$(field '"\(.git.head) \(.git.bundle)"')" "$(git rev-parse HEAD) null"
}

@test "commits show on the host as edits, and the bundle is named on stderr" {
    repository .
    run -0 --separate-stderr inside 'echo more >>a; git commit -qam edit'
    same "$output" ''
    contains "$stderr" "$(field .git.bundle)"
    same "$(git status --porcelain)" ' M a'
    git fetch -q "$(field .git.bundle)"
    git reset -q "$(field .git.head)"
    same "$(subjects -1) $(git status --porcelain)" 'edit '
}

@test "only the receipt and the bundle outlive a run" {
    repository .
    inside 'git commit -q --allow-empty -m empty'
    same "$(find "$HOME/.local/state/tallybox" -name HEAD -o -name objects)" ''
}

@test "every stash is saved in order, and the host's own are seen inside and kept" {
    repository .
    echo host >a && git stash -q -m host
    inside 'git stash list | grep -q host
            echo 1 >a; git stash -q -m one
            echo 2 >untracked; git stash -q -u -m "it'\''s two"'
    adopt
    same "$(git stash list --format=%gs | paste -sd ,)" \
        "On main: it's two,On main: one,On main: host"
    git stash pop -q
    same "$(cat untracked)" 2
}

@test "new tags, notes and a new branch at an old commit are saved" {
    repository .
    inside 'git branch old HEAD~; git tag light; git tag -a -m note heavy; git notes add -m seen'
    adopt
    same "$(git rev-parse old light)" "$(git rev-parse HEAD~ HEAD)"
    same "$(git cat-file -t heavy) $(git notes show)" 'tag seen'
}

@test "a branch at an old commit is saved even when there is no new object" {
    repository .
    inside 'git branch old HEAD~'
    adopt
    same "$(git rev-parse old)" "$(git rev-parse HEAD~)"
}

@test "commits that were reset away, amended or left on a deleted branch are saved" {
    repository .
    inside 'git commit -q --allow-empty -m reset; git reset -q --hard HEAD~
            git checkout -q -b gone; git commit -q --allow-empty -m deleted
            git checkout -q --detach main; git commit -q --allow-empty -m detached
            git checkout -q main; git branch -qD gone
            git commit -q --allow-empty -m draft; git commit -q --allow-empty --amend -m final'
    adopt
    same "$(git log --all --format=%s | grep -v host | sort | paste -sd ,)" \
        deleted,detached,draft,final,reset
    same "$(subjects -2)" 'final,host: sub/b'
}

@test "a commit in a worktree that the run added is saved" {
    repository .
    inside 'git worktree add -q --detach /tmp/extra; git -C /tmp/extra commit -q --allow-empty -m extra'
    adopt
    contains "$(subjects --all)" extra
}

@test "the host follows the run to a new branch" {
    repository .
    inside 'git checkout -q -b "fix/it'\''s-\$HOME"; echo fix >a; git commit -qam fix'
    adopt
    same "$(git branch --show-current)" "fix/it's-\$HOME"
    same "$(subjects -1 main) $(git status --porcelain)" 'host: sub/b '
}

@test "adopting never moves a branch that another worktree has checked out" {
    linked_worktree
    inside 'git checkout -q main; git commit -q --allow-empty -m moved'
    adopt
    same "$(subjects -1 main)" 'host: sub/b'
    same "$(subjects -1 "tallybox-$(field .run_id)/main")" moved
}

@test "the host commits and repacks while the run does" {
    linked_worktree
    start_paused 'echo 1 >one; git add one; git commit -qm one' \
        'git log -p >/dev/null; echo 2 >one; git commit -qam two; git gc -q; git fsck --no-dangling'
    (cd "$MAIN" && commit c && git gc -q --prune=now && commit d)
    resume
    ended succeeded null
    adopt
    same "$(subjects task)" 'two,one,host: sub/b,host: a'
    same "$(subjects -2 main)" 'host: d,host: c'
}

@test "a commit that the host makes on the same branch meanwhile is not overwritten" {
    repository .
    start_paused 'git commit -q --allow-empty -m inside'
    commit c
    resume
    adopt
    same "$(subjects -1 main)" 'host: c'
    same "$(subjects -1 "tallybox-$(field .run_id)/main")" inside
}

@test "launches work while the host commits and packs without pause" {
    linked_worktree
    start sh -c "cd '$MAIN'; until test -e '$OUT/stop'; do
        git commit -q --allow-empty -m busy; git pack-refs --all; git repack -qad; done"
    for _ in {1..15}; do
        inside 'git log -1 main >/dev/null
                git commit -q --allow-empty -m quick' --quiet
        ended succeeded null
    done
    touch "$OUT/stop"
    finish
}

@test "a failed run's commits are saved" {
    repository .
    run -7 inside 'git commit -q --allow-empty -m kept; exit 7'
    adopt
    same "$(subjects -1)" kept
}

@test "a cancelled run's commits are saved" {
    repository .
    start_paused 'git commit -q --allow-empty -m kept'
    kill -TERM "$PID"
    finish
    ended cancelled cancelled
    adopt
    same "$(subjects -1)" kept
}

@test "commits are saved after the launcher is killed" {
    repository .
    start_paused 'git commit -q --allow-empty -m kept'
    kill -KILL "$PID"
    eventually test -s "$RECEIPT"
    ended cancelled launcher_killed
    adopt
    same "$(subjects -1)" kept
}

@test "a stopped run's commits are saved, whatever its limits" {
    repository .
    run -124 box_contract '{limits: {output_bytes: 10},
        command: ["sh", "-c", "git commit -q --allow-empty -m kept; yes"]}'
    ended stopped output_limit
    adopt
    same "$(subjects -1)" kept
}

@test "commits are saved after the run deletes a granted file and its own starting folder" {
    repository .
    mkdir -p start/here
    box_contract '{cwd: "start/here", boundary: {grants: [{path: "a", access: "write", scope: "exact"}]},
        command: ["sh", "-ec", "cd ../..; git rm -qr a sub; git commit -qm kept; rm -r start"]}'
    adopt
    same "$(subjects -1)" kept
}

@test "the run's settings, locks and FIFOs do not hinder the saving" {
    repository .
    inside 'git commit -q --allow-empty -m kept
            git replace HEAD HEAD~
            mkdir -p .git/objects/pack
            mkdir -p lender/pack
            for pack in .git/objects/pack lender/pack; do
                mkfifo $pack/trap.idx; echo x >$pack/trap.pack
            done
            chmod 100 .git/objects/pack
            echo "$PWD/lender" >>.git/objects/info/alternates
            touch .git/index.lock .git/packed-refs.lock .git/HEAD.lock
            echo "[broken" >>.git/config'
    ended succeeded null
    git fetch -q "$(field .git.bundle)"
    same "$(subjects -1 FETCH_HEAD)" kept
}

@test "a git directory that the run closed is git_unsaved, and is kept" {
    repository .
    run -123 inside 'git commit -q --allow-empty -m kept; chmod 000 .git'
    ended rejected git_unsaved
    [[ -s $HOME/.local/state/tallybox/runs/$(field .run_id)/git/refs/heads/main ]]
}

@test "work that cannot be bundled is git_unsaved, and its directory is kept" {
    repository .
    run -123 inside 'git commit -q --allow-empty -m good; git branch good
                     echo lost >a; git commit -qam bad
                     rm -f .git/objects/$(git rev-parse HEAD:a | sed "s,..,&/,")'
    ended rejected git_unsaved
    same "$(field .git.bundle)" null
    local kept
    kept=$HOME/.local/state/tallybox/runs/$(field .run_id)/git
    contains "$output" "$kept"
    (
        export GIT_ALTERNATE_OBJECT_DIRECTORIES=$kept/objects
        git branch recovered "$(cat "$kept/refs/heads/good")" && git repack -a -d
    )
    rm -rf "$kept"
    same "$(subjects -1 recovered)" good
}

@test "a ref that is a FIFO is git_unsaved, not a hang" {
    repository .
    run -123 inside 'git commit -q --allow-empty -m kept; mkfifo .git/refs/heads/trap'
    ended rejected git_unsaved
}

@test "a failed run still says that its work is unsaved" {
    repository .
    run -3 inside 'echo nonsense >.git/HEAD; exit 3'
    ended failed exit_status
    contains "$output" 'its directory is kept at'
}

@test "emptying .git inside costs the host nothing" {
    repository .
    local before
    before=$(state_of .git)
    inside 'rm -rf .git 2>/dev/null || true; ! git status 2>/dev/null'
    same "$(state_of .git)" "$before"
}

@test "the acceptance check sees the run's commits, and its own are discarded" {
    repository .
    box_contract '{command: ["git", "commit", "-q", "--allow-empty", "-m", "run"],
        accept: {command: ["sh", "-ec",
            "git log -1 --format=%s | grep -qx run; git commit -q --allow-empty -m check"]}}'
    adopt
    same "$(subjects -1 --all)" run
}

@test "after hundreds of new branches, the host has them all and is still on its own" {
    repository .
    inside 'seq -f "create refs/heads/b%g HEAD" 150 | git update-ref --stdin
            seq -f "create refs/tags/v%g HEAD" 1000 | git update-ref --stdin
            git checkout -q -b zz; git checkout -q main; echo new >a; git commit -qam work' 2>"$OUT/said"
    contains "$(<"$OUT/said")" 'leave 152 of its refs'
    field '.git.adopt[] | select(contains("refs/tags/") | not)' | sh -e
    same "$(git branch --show-current) $(subjects -1) $(git status --porcelain)" 'main work '
    same "$(git branch | wc -l)" 152
}

@test "the branch that the run ends on is adopted, however many come before it" {
    repository .
    inside 'seq -f "create refs/heads/b%g HEAD" 1001 | git update-ref --stdin
            git commit -q --allow-empty -m work'
    field '.git.adopt[] | select(contains("refs/heads/b") | not)' | sh -e
    same "$(git branch --show-current) $(subjects -1)" 'main work'
}

@test "the receipt names the base and the bundle, and the manual's recipe works in a fresh clone" {
    repository .
    git clone -q . "$OUT/clone"
    inside 'echo new >a; git commit -qam work'
    same "$(field .git.base)" "$(git rev-parse HEAD)"
    cp "$(field .git.bundle)" "$OUT/git.bundle" && cp "$RECEIPT" "$HOME/.config/tallybox/key.pub" "$OUT"
    sed -n '/^### In another clone/,/^```$/p' "$TESTS/../docs/using-git.md" | sed '1,/^```sh/d;$d' >"$OUT/recipe"
    cd "$OUT/clone"
    echo >>../git.bundle
    run ! sh -e ../recipe
    cp "$(field .git.bundle)" ../git.bundle
    sh -e ../recipe
    same "$(subjects -1) $(<a) $(git status --porcelain)" 'work new '
}

@test "a signal shortens the saving, and the work is kept" {
    repository .
    contract '{limits: {grace_seconds: 0.1}, command: ["sh", "-c",
        "git commit -q --allow-empty -m kept; mkdir -p .git/lfs/objects/a/b; truncate -s 1T .git/lfs/objects/a/b/c"]}'
    start_box "$ROOT/contract.json"
    eventually pgrep -x sha256sum
    kill -TERM "$PID"
    finishes 143
    ended cancelled cancelled
    [[ -s $HOME/.local/state/tallybox/runs/$(field .run_id)/git/refs/heads/main ]]
}

@test "tallybox itself opens no file that the run wrote in its git directory" {
    repository .
    strace -f -qq -y -e trace=read,pread64,mmap,execve -o "$OUT/trace" \
        tallybox run -- sh -ec 'git checkout -q -b side; echo x >a; git stash -q; git commit -q --allow-empty -m x'
    local sandboxed
    sandboxed=$(awk '/execve\(/ && !/tallybox"/ { print $1 }' "$OUT/trace" | sort -u | paste -sd '|')
    grep -q 'git-run/refs/heads/side' "$OUT/trace" || grep -q 'view/refs/heads/side' "$OUT/trace"
    same "$(grep -vE "^($sandboxed) " "$OUT/trace" | grep -E 'read.*/scratch/git/')" ''
}

@test "a tree is compared even before the repository's first commit" {
    git init -q
    inside true --accept true
    same "$(field .git.dirty)" false
    inside 'touch new' --accept true
    same "$(field .git.dirty)" true
}

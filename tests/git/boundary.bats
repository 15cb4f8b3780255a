#!/usr/bin/env bats
# What git can and cannot reach from inside, and what a repository cannot make tallybox do.
# shellcheck disable=SC2016,SC2154,SC2164

load ../support/common
load ../support/git

# Prints all that git knows, and every file that is not the system's.
SEARCH='git config --list; env
        find / \( -path /proc -o -path /usr -o -path /etc -o -path /dev \) -prune -o \
            -type f -exec cat {} + 2>/dev/null | tr -d "\0" || true'

plant_credentials() {
    git remote add origin https://ada:SECRET@example.com/project.git
    git remote add token https://SECRET@example.com/fork.git
    git config remote.origin.pushurl 'https://example.com/project.git?token=SECRET'
    git config http.https://example.com/.extraheader 'Authorization: Basic SECRET'
    git config url.https://SECRET@example.com/.insteadOf https://example.com/
    git config branch.main.remote https://ada:SECRET@example.com/project.git
    git config alias.up '!curl -u SECRET example.com'
    git config filter.crypt.clean 'openssl enc -pass pass:SECRET'
    git config --global credential.helper '!echo password=SECRET'
    git config --global sendemail.smtpPass SECRET
    echo https://ada:SECRET@example.com >"$HOME/.git-credentials"
    local common
    common=$(git rev-parse --git-common-dir)
    echo 'curl -u SECRET' >"$common/hooks/pre-push"
    echo 'branch of https://SECRET@example.com' >"$common/FETCH_HEAD"
    git update-ref -m 'clone: from https://SECRET@example.com' HEAD HEAD~
}

@test "no credential of a plain repository is inside, and its remotes are" {
    repository .
    plant_credentials
    run -0 inside "$SEARCH"
    lacks "$output" SECRET
    contains "$output" remote.origin.url=https://example.com/project.git
}

@test "no credential of a worktree's main repository is inside, even when that is granted" {
    linked_worktree
    plant_credentials
    run -0 inside "$SEARCH" --read "$MAIN"
    lacks "$output" SECRET
    contains "$output" user.email=ada@example.com
}

@test "no credential is inside a workspace that is in no repository" {
    git config --global http.extraHeader 'Authorization: SECRET'
    git config --global remote.origin.url https://SECRET@example.com/
    run -0 inside "$SEARCH"
    lacks "$output" SECRET
    contains "$output" user.email=ada@example.com
}

@test "protecting, denying or granting parts of .git neither shows the host's nor breaks git" {
    repository .
    plant_credentials
    local before
    before=$(state_of .git)
    contract '{command: ["sh", "-ec", $script], boundary: {
        protect: [".git/config", ".git/absent"], deny: [".git/hooks", ".git/FETCH_HEAD"],
        grants: [{path: ".git/refs", access: "write"}]}}' \
        --arg script "git commit -q --allow-empty -m kept; $SEARCH"
    run -0 box "$ROOT/contract.json"
    lacks "$output" SECRET
    same "$(state_of .git)" "$before"
    adopt
    same "$(subjects -1)" kept
}

@test "a denied path that the host's git makes meanwhile is left to it" {
    repository .
    start_paused true true --deny .git/ORIG_HEAD
    git reset -q HEAD~
    resume
    ended succeeded null
    [[ -e .git/ORIG_HEAD ]]
}

@test "the identity comes from includes, the repository and variables, in git's order" {
    repository .
    local who='git var GIT_AUTHOR_IDENT | cut -d ">" -f 1'
    printf '\xef\xbb\xbf[user]\r\n\tname = "Zoë \\"Z\\" #1" ; at work\r\n' >"$HOME/work.inc"
    git config --global "includeIf.gitdir:$WS/.path" work.inc
    git config --global "includeIf.gitdir:$OUT/.path" other.inc
    printf '[user]\nname = Wrong\n' >"$HOME/other.inc"
    same "$(inside "$who")" 'Zoë "Z" #1 <ada@example.com'
    git config user.email local@example.com
    same "$(inside "$who")" 'Zoë "Z" #1 <local@example.com'
    same "$(GIT_AUTHOR_NAME=Variable inside "$who")" 'Variable <local@example.com'
}

@test "the caller's and the repository's ignore lists apply inside" {
    repository .
    mkdir -p "$HOME/.config/git"
    echo '*.swp' >"$HOME/.config/git/ignore"
    echo notes >>.git/info/exclude
    touch a.swp notes seen
    same "$(inside 'git status --porcelain')" '?? seen'
}

@test "signing and the host's hooks are left outside, so commits work" {
    repository .
    git config --global commit.gpgSign true
    printf '#!/bin/sh\nexit 1\n' >.git/hooks/pre-commit
    chmod +x .git/hooks/pre-commit
    inside 'git commit -q --allow-empty -m unsigned'
}

@test "config, branch -D, pack-refs and stash pop work inside, and not on the host" {
    linked_worktree
    git branch doomed
    echo stashed >a && git stash -q
    local before
    before=$(state_of "$MAIN")
    inside 'git config user.name Other; test "$(git config user.name)" = Other
            git branch -qD doomed; test -z "$(git branch --list doomed)"
            git pack-refs --all; git stash pop -q; test -z "$(git stash list)"'
    same "$(cat a)" stashed
    same "$(state_of "$MAIN")" "$before"
}

@test "a denied file that is absent leaves no ghost for git add -A, even after SIGKILL" {
    repository .
    start tallybox run --receipt "$RECEIPT" --deny .env -- sh -ec \
        'echo new >new; git add -A; git commit -qm all; touch ready; sleep 60'
    eventually test -e ready
    same "$(ls -A)" "$(printf '%s\n' .git a new ready sub)"
    kill -KILL "$PID"
    eventually test -s "$RECEIPT"
    same "$(ls -A)" "$(printf '%s\n' .git a new ready sub)"
    adopt
    same "$(git ls-files | paste -sd ,)" a,new,sub/b
}

@test "denied files stay as they were through commit -a, add -A, stash and reset" {
    repository .
    commit .env committed
    commit private/key
    echo edited >.env
    echo untracked >'[x] token'
    inside 'echo more >>a; git commit -qam one
            echo new >new; git add -A; git commit -qm two
            echo more >>a; git stash -q -u; git reset -q --hard; git clean -qfd
            test -z "$(git status --porcelain)"' --deny .env --deny private --deny '[x] token'
    adopt
    same "$(git ls-files | paste -sd ,)" .env,a,new,private/key,sub/b
    same "$(git show HEAD:.env) $(cat .env '[x] token' | xargs)" 'committed edited untracked'
}

@test "an untracked protected folder does not break stash -u or clean" {
    repository .
    mkdir .claude
    touch .claude/settings.json new
    inside 'git stash -q -u; test ! -e new; git stash pop -q; git clean -qfd'
    same "$(git status --porcelain)" '?? .claude/'
}

@test "a second repository in a write grant is private too" {
    repository "$OUT"
    (cd "$OUT" && plant_credentials)
    local before
    before=$(state_of "$OUT/.git")
    run -0 inside "cd $OUT; echo evil >.git/hooks/pre-commit; git commit -qm second; $SEARCH" \
        --write "$OUT"
    lacks "$output" SECRET
    same "$(state_of "$OUT/.git")" "$before"
    adopt
    same "$(cd "$OUT" && subjects -1)" second
}

@test "a sibling worktree in a write grant has its own bundle" {
    linked_worktree
    git worktree add -q -b sibling "$OUT"
    inside "git commit -q --allow-empty -m here; git -C $OUT commit -q --allow-empty -m there" \
        --write "$OUT"
    adopt
    same "$(subjects -1 task) $(subjects -1 sibling)" 'here there'
}

@test "a denied tracked file in a version 4 index of a SHA-256 repository" {
    repository . --object-format=sha256
    git update-index --index-version 4
    inside 'echo more >>a; git commit -qam one; git fsck' --deny sub/b
    adopt
    same "$(git show HEAD:sub/b)" sub/b
}

@test "git: read-only lets git read, and change nothing" {
    linked_worktree
    plant_credentials
    local before
    before=$(state_of "$MAIN")
    contract '{boundary: {git: "read-only"}, command: ["sh", "-ec", $script]}' --arg script "
        echo edit >a; git status --short; git diff --stat; git log --oneline
        for change in 'add a' 'commit -am no' 'branch no' stash 'config a.b c'; do
            if git \$change 2>/dev/null; then exit 9; fi
        done; $SEARCH"
    run -0 box "$ROOT/contract.json"
    contains "$output" ' M a'
    lacks "$output" SECRET
    same "$(state_of "$MAIN")" "$before"
    same "$(field .git.bundle)" null
}

@test "the read-only policy has read-only git" {
    repository .
    run -0 inside 'git log -1 --format=%s; ! git branch no 2>/dev/null' --policy read-only
    same "$output" 'host: sub/b'
}

@test "denying .git turns git off" {
    linked_worktree
    run -0 inside "! git log 2>/dev/null && test ! -e '$MAIN'" --deny .git
    same "$(field .git)" null
}

@test "the host's objects and a worktree's .git cannot be changed" {
    linked_worktree
    local before
    before=$(state_of .git "$MAIN")
    inside 'objects=$(cat "$(git rev-parse --git-dir)/objects/info/alternates"); test -d "$objects"
            for change in "touch $objects/new" "rm .git" "mv .git old" "cp a .git"; do
                if $change 2>/dev/null; then exit 9; fi
            done'
    same "$(state_of .git "$MAIN")" "$before"
}

@test "a file in the workspace that the host's git includes is read-only" {
    repository .
    touch shared.gitconfig
    git config include.path ../shared.gitconfig
    run ! inside 'echo "[core] fsmonitor = evil" >shared.gitconfig'
    [[ ! -s shared.gitconfig ]]
}

@test "no git runs on the host, and the run's own programs do not run in the saving" {
    repository .
    mkdir bin
    printf '#!/bin/sh\ntouch %s/ran %s/ran\n' "$OUT" "$WS" >bin/git
    chmod +x bin/git
    git config core.fsmonitor "$WS/bin/git"
    PATH=$WS/bin:$PATH inside '/usr/bin/git commit -q --allow-empty -m kept
        for key in core.fsmonitor core.hooksPath core.alternateRefsCommand core.pager; do
            /usr/bin/git config $key "$PWD/bin/git"
        done'
    [[ -s $(field .git.bundle) && ! -e ran && ! -e $OUT/ran ]]
}

@test "each git that tallybox starts is inside a sandbox" {
    [[ -z ${TALLYBOX_SANITIZED:-} ]] || skip "the release build is traced"
    repository .
    strace -f -qq -o "$ROOT/trace" -e trace=execve,clone,clone3,fork,vfork \
        --decode-pids=pidns tallybox run --receipt "$RECEIPT" -- git commit -q --allow-empty -m kept
    # strace notes its own id for a process only where the parent knows it by another.
    local pid count=0
    while read -r pid; do
        grep -q "/\* $pid in strace's PID NS \*/" "$ROOT/trace"
        count=$((count + 1))
    done < <(awk '/execve.*\["git", "(rev-list|pack-objects|index-pack)/ { print $1 }' \
        "$ROOT/trace" | sort -u)
    same "$count" 5
}

@test "a .git that points at another's repository is refused" {
    repository "$MAIN"
    git -C "$MAIN" worktree add -q "$ROOT/other"
    git clone -q --bare "$MAIN" "$ROOT/bare.git"
    repository "$ROOT/apart" --separate-git-dir "$ROOT/apart.git"
    local target
    for target in "$MAIN/.git" "$MAIN/.git/worktrees/other" "$ROOT/bare.git" "$ROOT/apart.git"; do
        rm -f .git
        inside "echo 'gitdir: $target' >.git"
        run -125 inside 'git log'
        ended refused path_escapes
    done
}

@test "a commondir, an objects link or a packed-refs link to another's repository is refused" {
    repository "$MAIN"
    git -C "$MAIN" pack-refs --all
    local plant
    for plant in "echo '$MAIN/.git' >.git/commondir" \
        "rm -r .git/objects; ln -s '$MAIN/.git/objects' .git" \
        "ln -s '$MAIN/.git/packed-refs' .git"; do
        rm -rf .git
        inside "git init -q; $plant"
        run -125 inside true
        same "$(field .outcome)" refused
    done
}

@test "a repository's settings cannot bring a file from outside the boundary in" {
    repository .
    printf '[status]\nnote = SECRET\n' >"$OUT/settings"
    echo SECRET >"$OUT/list"
    git config include.path "$OUT/settings"
    git config core.excludesFile "$OUT/list"
    ln -sf "$OUT/list" .git/info/exclude
    ln -s "$OUT/list" .git/MERGE_MSG
    run -0 inside "$SEARCH"
    lacks "$output" SECRET
}

@test "a damaged repository is refused with the file and the way out" {
    repository .
    truncate -s 40 .git/index
    run -125 inside true
    contains "$output" "$WS/.git/index is damaged"
    contains "$output" '--deny .git'
    inside true --deny .git
}

@test "in an external boundary git follows the grants, under the caller's name" {
    repository .
    box_contract '{boundary: {kind: "external"}, record_changes: true,
        command: ["git", "commit", "-q", "--allow-empty", "-m", "direct"]}' --external-owner tests
    same "$(git log -1 --format='%s %an')" 'direct Ada Caller'
    same "$(field '"\(.git) \(.changes.count)"')" 'null 0'
}

@test "in an external boundary a linked worktree's history can be read, not changed" {
    linked_worktree
    run -0 box_contract '{boundary: {kind: "external"},
        command: ["sh", "-ec", "git log -1 --format=%s; ! git branch no 2>/dev/null"]}' \
        --external-owner tests
    same "$output" 'host: sub/b'
}

@test "an external boundary refuses git: read-only where it cannot enforce it" {
    repository .
    run -125 box_contract '{boundary: {kind: "external", git: "read-only"}, command: ["true"]}' \
        --external-owner tests
    ended refused enforcement_unavailable
}

@test "planning a launch in a repository writes nothing, and gives the same digest twice" {
    linked_worktree
    local before first
    before=$(state_of "$ROOT")
    first=$(tallybox plan -- true | jq -r .digest)
    [[ $first =~ [0-9a-f]{64}$ ]]
    same "$(tallybox plan -- true | jq -r .digest)" "$first"
    same "$(state_of "$ROOT")" "$before"
}

@test "a name in the index that is longer than any path does not stop a run that denies a file" {
    local long
    long=$(printf 'folder/%.0s' {1..900})a
    git init -q
    commit .env secret && commit z
    git update-index --add --cacheinfo "100644,$(git hash-object -w z),$long"
    # The denied file makes tallybox rewrite the index, to mark that file as absent.
    run -0 --separate-stderr inside 'git ls-files -t; cat .env || git show :.env || echo hidden' --deny .env
    same "$output" "$(printf '%s\n' 'S .env' "H $long" 'H z' hidden)"
}

@test "an index that is large enough to be mapped is whole inside, split or not, and shows its submodules" {
    repository .
    touch file-{1..1500}
    git add .
    git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),zeta"
    git commit -qm many
    mkdir zeta
    for split in --no-split-index --split-index; do
        git update-index "$split"
        run -0 box -- sh -c 'git ls-files | wc -l; git status --porcelain; git init -q zeta'
        same "${lines[0]} ${#lines[@]}" "1503 2"
        contains "$output" "has not checked out the submodule"
        rm -rf zeta/.git*
    done
}

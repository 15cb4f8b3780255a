#!/usr/bin/env bats
# After a direct run, the host's git runs nothing that the run left in a repository.
# shellcheck disable=SC2016,SC2154,SC2164

load ../support/common
load ../support/git

# In a script inside, `plant FILE` writes a program that leaves a trace, and `arm` uses it twice.
armed() {
    inside "plant() { mkdir -p \${1%/*}; printf '#!/bin/sh\ntouch $OUT/ran\n' >\$1; chmod +x \$1; }
        arm() { git config core.fsmonitor 'touch $OUT/ran; false'
            plant \$(git rev-parse --git-path hooks)/pre-commit; }
        $1" "${@:2}"
}

use() {
    git -C "$1" status >/dev/null
    git -C "$1" commit -q --allow-empty -m later
}

# is_quiet DIR...: git works there on the host, and runs nothing of the run's.
is_quiet() {
    local place
    for place; do
        use "$place"
    done
    [[ ! -e $OUT/ran ]]
}

own_hook() {
    mkdir -p "${1%/*}"
    printf '#!/bin/sh\necho %s >>%s/own\n' "${1##*/}" "$OUT" >"$1"
    chmod +x "$1"
}

@test "a repository that the run makes is disarmed, and loses nothing else" {
    run -0 armed 'git init -q; git config alias.st status; git config my.setting kept; arm
        git init -q a/b/c/inner; cd a/b/c/inner; arm'
    is_quiet . a/b/c/inner
    local aside
    aside=.tallybox-$(field .run_id)
    contains "$output" "core.fsmonitor"
    contains "$output" "$WS/.git/config$aside"
    contains "$output" "$WS/a/b/c/inner/.git/hooks/pre-commit$aside"
    same "$(git config alias.st) $(git config my.setting)" 'status kept'
    grep -q fsmonitor ".git/config$aside"
    [[ -x .git/hooks/pre-commit$aside ]]
}

@test "each kind of setting that names a program is set aside" {
    local key keys='core.hooksPath core.pager core.editor core.sshCommand core.askPass core.gitProxy
        core.alternateRefsCommand filter.x.clean diff.x.textconv diff.external merge.x.driver
        include.path includeIf.onbranch:main.path credential.helper gpg.ssh.program pager.log
        remote.origin.uploadpack submodule.x.update sequence.editor alias.up hook.x.command
        interactive.diffFilter mergetool.x.cmd protocol.ext.allow trailer.x.cmd init.templateDir'
    inside "git init -q; for key in $(xargs <<<"$keys"); do git config \$key '!planted'; done"
    for key in $keys; do
        run ! git config --local "$key"
    done
}

@test "the user's own hooks and settings stay, also where the run overwrites them or moves the repository" {
    repository .
    repository inner
    own_hook inner/.git/hooks/pre-commit
    own_hook inner/.git/hooks/post-commit
    git -C inner config core.pager mine
    git -C inner config alias.up '!mine'
    armed 'cd inner; arm; git config core.pager theirs; git config user.name Run; cd ..; mv inner moved'
    is_quiet moved
    same "$(xargs <"$OUT/own")" 'pre-commit post-commit'
    same "$(cd moved && git config core.pager && git config alias.up && git config user.name)" \
        $'mine\n!mine\nRun'
}

@test "ordinary work in a nested repository sets nothing aside" {
    repository inner
    own_hook inner/.git/hooks/pre-push
    git -C inner config core.pager mine
    run -0 inside 'git clone -q inner copy; cd inner; git remote add up https://example.com/a.git
        git checkout -qb side; git config pull.rebase true; git worktree add -q ../tree main'
    same "$output $(find . -name '*.tallybox-*')" ' '
}

@test "what the user's settings lead to is guarded too: included files, hooksPath and a linked hook" {
    repository one && repository two
    touch one/shared.inc
    git -C one config include.path ../shared.inc
    git -C one config core.hooksPath .husky/_
    own_hook two/scripts/check
    ln -s ../../scripts/check two/.git/hooks/pre-commit
    armed "git config -f one/shared.inc core.fsmonitor 'touch $OUT/ran'
        plant one/.husky/_/pre-commit; plant two/scripts/check"
    is_quiet one two
    same "$(<"$OUT/own")" check
}

@test "pointers, common directories, worktree settings and bare repositories are followed" {
    armed 'deep=$PWD/1/2/3; mkdir -p $deep
        git init -q --separate-git-dir $deep/apart pointer; (cd pointer; arm)
        git init -q --bare $deep/linked; mkdir link; ln -s $deep/linked link/.git
        (cd link; git config core.bare false; arm)
        git init -q main; cd main; git commit -q --allow-empty -m one; git worktree add -q ../tree
        git config extensions.worktreeConfig true; cd ../tree
        git config --worktree core.fsmonitor "touch '"$OUT"'/ran"; cd ..
        git init -q --bare buried; cd buried; git config core.bare false; git config core.worktree .; arm'
    is_quiet pointer link tree buried
}

@test "links, closed directories and a damaged file hide nothing" {
    armed 'git init -q a; plant ./elsewhere/pre-commit; rm -r a/.git/hooks; ln -s ../../elsewhere a/.git/hooks
        git init -q b/c; (cd b/c; arm; chmod 111 .git/hooks; chmod 500 .git); chmod 300 b
        git init -q d; (cd d; printf "#\0\n" >>.git/config; arm)
        git init -q e; (cd e; arm; mv .git/config own; ln -s /proc/self/cwd/own .git/config)'
    chmod u+w b/c/.git
    is_quiet a b/c d e
}

@test "a pointer that leads elsewhere for each process is set aside" {
    armed 'git init -q a; cd a; arm; mv .git/HEAD head; mv .git own; echo gitdir: /proc/self/cwd/own >.git'
    [[ ! -e a/.git && -f a/.git.tallybox-$(field .run_id) ]]
}

@test "other write grants are searched after a staged run, and an external one's own repository" {
    repository .
    mkdir "$ROOT/more"
    armed "cd $ROOT/more; git init -q inner; cd inner; arm" --stage keep --write "$ROOT/more"
    box_contract '{boundary: {kind: "external"},
        command: ["git", "config", "core.fsmonitor", "touch \($out)/ran"]}' --external-owner tests
    is_quiet . "$ROOT/more/inner"
}

@test "a write grant that names the .git keeps what the run set" {
    repository inner
    armed 'cd inner; arm' --write inner/.git
    use inner
    [[ -e $OUT/ran ]]
}

@test "a new repository beside many directories is found, and the search stays short" {
    local few
    strace -f -qq -o "$ROOT/trace" -e trace=%file tallybox run -- true
    few=$(wc -l <"$ROOT/trace")
    mkdir -p many/{1..3000}
    strace -f -qq -o "$ROOT/trace" -e trace=%file tallybox run -- true
    (($(wc -l <"$ROOT/trace") - few < 1200))
    armed 'git init -q many/new; cd many/new; arm'
    is_quiet many/new
}

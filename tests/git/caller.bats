#!/usr/bin/env bats
# Git inside works as it would for the caller: under their name, and without their keys.
# shellcheck disable=SC2016,SC2154,SC2164

load ../support/common
load ../support/git

IN_NEW='git init -q inner; cd inner; git commit -q --allow-empty -m one; git log --format="%an %ae"'

office() {
    printf '[user]\nemail = ada@office.example\n' >"$HOME/office.inc"
    git config --global "includeIf.gitdir:$1.path" office.inc
}

@test "a repository that the run makes commits under the caller's name, not the outer repository's" {
    same "$(inside "$IN_NEW" --quiet)" 'Ada Caller ada@example.com'
    rm -rf inner
    repository .
    git config user.email outer@example.com
    same "$(inside "$IN_NEW" --quiet --stage keep)" 'Ada Caller ada@example.com'
    same "$(inside "$IN_NEW" --quiet)" 'Ada Caller ada@example.com'
}

@test "a repository that the run makes gets the identity of the directory that it is in" {
    office "$WS/"
    same "$(inside "$IN_NEW" --quiet)" 'Ada Caller ada@office.example'
}

@test "includeIf through a symlink gives the identity that git gives" {
    repository "$OUT/project"
    ln -s "$OUT" "$HOME/office"
    # shellcheck disable=SC2088 # git expands it
    office '~/office/'
    local place
    for place in "$OUT/project" "$HOME/office/project/sub" "$HOME/office/project"; do
        cd "$place"
        same "$(inside 'git config user.email')" "$(git config user.email)"
    done
    same "$(inside "git config user.email; $IN_NEW" --quiet | xargs)" \
        'ada@office.example Ada Caller ada@office.example'
}

encrypted() {
    command -v git-crypt >/dev/null || [[ -n ${CI:-} ]] || skip "git-crypt is not installed"
    repository .
    git-crypt init 2>/dev/null
    commit .gitattributes '*.enc filter=git-crypt diff=git-crypt'
    commit sub/token.enc PLAINTEXT
}

@test "git works in a git-crypt repository without the key, and leaves its files as they are" {
    encrypted
    touch sub/token.enc
    local work='touch token.enc; test -z "$(git status --porcelain)"; date +%N >b; git diff --quiet token.enc
        git stash -q; git reset -q --hard; git stash pop -q; git commit -qam edit
        test ! -e "$(git rev-parse --git-dir)/git-crypt"'
    inside "cd sub; $work" --stage keep
    same "$(field .git.dirty)" false
    git sparse-checkout set sub
    inside "cd sub; $work"
    adopt
    git sparse-checkout disable
    cd sub
    inside "$work" --accept-on commit --accept 'grep -q GITCRYPT token.enc'
    adopt
    same "$(<token.enc) $(git status --porcelain)" 'PLAINTEXT '
}

@test "a reset inside does not replace a decrypted file with its encrypted bytes" {
    encrypted
    echo PLAINTEXT unsaved >sub/token.enc
    run -0 inside 'git reset -q --hard'
    same "$(tr -d '\0' <sub/token.enc)" 'PLAINTEXT unsaved'
    contains "$output" 'git inside has no key for sub/token.enc'
}

@test "an encrypted file's edit stays out of the run's commits, and a new one cannot be added" {
    encrypted
    run -0 inside 'echo PLAINTEXT again >sub/token.enc; echo edit >a; git add -A; git commit -qam edit
        echo PLAINTEXT >new.enc; ! git add new.enc && rm new.enc'
    contains "$output" 'commit it on the host'
    contains "$output" 'the working tree differs'
    adopt
    same "$(git show --format= --name-only) $(git status --porcelain)" 'a  M sub/token.enc'
}

@test "a filter whose command holds its key does not let plaintext into a commit" {
    repository .
    git config filter.hide.clean 'tr A-Z N-ZA-M # password'
    commit .gitattributes '*.enc filter=hide'
    commit token.enc PLAINTEXT
    run -0 inside 'echo MORE >>token.enc; echo edit >a; git commit -qam edit; git show HEAD:token.enc' --quiet
    same "$output" CYNVAGRKG
}

#!/usr/bin/env bats
# Staged changes that land only when the user names them: protected names, and a check's own files.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/defaults

@test "a change to anything that runs without being asked is held, at any depth" {
    repository .
    for path in pkg/.claude/settings.json pkg/.envrc .qwen/settings.json opencode.json \
        .opencode/plugin/a.js .github/workflows/ci.yml .devcontainer/devcontainer.json \
        .pre-commit-config.yaml a.d/b/.husky/pre-commit .gitlab-ci.yml tallybox.json; do
        run -123 landed "mkdir -p $(dirname $path); echo x >$path; echo new >a"
        ended rejected review_required
        same "$(held) $(git status --porcelain)" "$path:protected "
        contains "$output" "tallybox apply --write $path $(field '.run_id[-8:]')"
    done
    landed 'mkdir -p .github my.claude; echo x | tee .github/CODEOWNERS my.claude/a workflows envrc'
}

@test "an existing protected file can be edited, deleted or replaced by a link, and each is held" {
    repository .
    commit .github/workflows/ci.yml old
    for change in 'echo new >.github/workflows/ci.yml' 'git rm -rq .github' 'mv .github x; ln -s x .github'; do
        run -123 landed "$change"
        ended rejected review_required
        contains "$(held)" .github/workflows/ci.yml:protected
    done
    run -123 landed 'mkdir -p x/workflows; echo x >x/workflows/ci.yml; ln -s ../x sub/.github'
    same "$(held) $(git status --porcelain)" 'sub/.github:protected '
}

@test "what a protected name leads to is held, and so are the repository's own hooks" {
    repository .
    commit config/agent/settings.json '{}'
    commit scripts/hooks/post-merge true
    ln -s config/agent .claude
    git config core.hooksPath scripts/hooks
    run -123 landed 'echo x | tee config/agent/settings.json scripts/hooks/post-merge scripts/other'
    same "$(held)" 'config/agent/settings.json:protected scripts/hooks/post-merge:protected'
    inside "$NOT; not touch scripts/hooks/pre-commit"
    run -1 tallybox why --access write scripts/hooks/pre-commit
    contains "$output" 'Allow it with --write'
    inside 'touch scripts/hooks/pre-commit' --write scripts/hooks
}

@test "one apply lands a held patch, with or without that file, and plain apply exits 1" {
    repository .
    before=$(tree)
    run -123 does 'mkdir .vscode; echo {} >.vscode/settings.json; echo good >a; rm sub/b; ln -s a sub/b' --accept true
    ended rejected review_required
    same "$(patch_paths) $(field .acceptance.exit.code)" '.vscode/settings.json a sub/b 0'
    for flags in '' --force '--write a' '--exclude a'; do
        # shellcheck disable=SC2086
        run -1 tallybox apply $flags
        contains "$output" 'tallybox apply --write .vscode/settings.json'
    done
    run -1 tallybox apply --write . --exclude .vscod
    contains "$output" 'the patch changes nothing at .vscod'
    same "$(tree)" "$before"
    contains "$(tallybox show)" 'tallybox apply --write .vscode/settings.json'

    run -0 tallybox apply --exclude ./.vscode/
    contains "$output" 'applied 2 files'
    same "$(<a) $(readlink sub/b) $(find . -name .vscode | wc -l)" 'good a 0'
    run -1 tallybox apply
    contains "$output" 'tallybox apply --write .vscode/settings.json'
    run -0 tallybox apply --write .vscode
    contains "$output" 'applied 1 file'
    tallybox apply --reverse
    same "$(tree)" "$before"

    tallybox apply --write "$WS/.vscode/settings.json"
    same "$(<a) $(<.vscode/settings.json)" 'good {}'
    tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "the command that a hold prints works as it stands, whatever the names" {
    repository .
    for names in "'it'\\''s a; b' -x" '1 2 3 4 5 6 7'; do
        run -123 landed "for name in $names; do mkdir -- \"\$name\"; touch -- \"\$name/.envrc\"; done"
        eval "$(field .message | sed 's/.*land it with `\(.*\)`, or.*/\1/')"
    done
    same "$(find . -name .envrc | wc -l)" 9
}

@test "a failed check outranks a hold, and --force still does not land the held file" {
    repository .
    run -123 landed 'echo x >.envrc' --accept false
    ended rejected acceptance_failed
    run -1 tallybox apply --write .envrc
    run -1 tallybox apply --force
    tallybox apply --force --write .envrc
}

@test "a write grant lifts the hold only if it names the path, which need not exist" {
    repository .
    work='mkdir -p .github/workflows; echo x | tee .github/workflows/ci.yml sub/.envrc'
    run -123 landed "$work" --write .github/workflows --write sub
    same "$(held)" sub/.envrc:protected
    landed "$work" --write .github/workflows --write sub/.envrc
    same "$(<sub/.envrc)" x
}

@test "no grant that a ceiling allows lifts the hold on what it protects" {
    repository .
    commit .github/workflows/ci.yml old
    CEILING=(--ceiling "$ROOT/ceiling.json")
    jq -n --arg ws "$WS" '{version: 1, boundary: {grants: [{path: $ws, access: "write"}],
        protect: ["\($ws)/.github/workflows"]}}' >"$ROOT/ceiling.json"
    run -123 landed 'echo new >.github/workflows/ci.yml' --write .github "${CEILING[@]}"
    ended rejected review_required
    run landed true --write .github/workflows "${CEILING[@]}"
    refused exceeds_ceiling .github/workflows
}

@test "a kept patch is held too, and a direct run that creates such a path is still rejected" {
    repository .
    run -123 staged 'echo x >.envrc'
    ended rejected review_required
    run -123 external_run keep 'echo x >.envrc'
    ended rejected review_required
    run -123 inside 'mkdir -p .github/workflows; echo x >.github/workflows/ci.yml'
    ended rejected protected_path_created
    [[ ! -e .github/workflows ]]
    contains "$output" "add --write $WS/.github/workflows"
    inside 'mkdir -p .github/workflows; echo x >.github/workflows/ci.yml' --write "$WS/.github/workflows"
}

@test "an ignored file of the host's cannot be moved to a protected name unseen" {
    repository .
    commit .gitignore $'notes\n.envrc'
    echo mine >notes
    run -123 landed 'mv notes sub/.envrc; echo new >a'
    same "$(held)" sub/.envrc:protected
    tallybox apply --exclude sub/.envrc
    same "$(<a) $(<notes) $(ls -A sub)" 'new mine b'
}

@test "a protected name that git ignores holds nothing up, and lands only by name" {
    repository .
    commit .gitignore $'.vscode\nnode_modules'
    landed 'mkdir -p .vscode node_modules/p/.vscode; touch .vscode/tasks.json node_modules/p/.vscode/a; echo new >a'
    run -1 tallybox apply --ignored .
    contains "$output" 'the run wrote .vscode'
    tallybox apply --ignored . --exclude .vscode
    [[ -e node_modules/p/.vscode/a && ! -e .vscode ]]
    tallybox apply --ignored .vscode
    [[ -e .vscode/tasks.json ]]
}

@test "a patch that passes only by changing its check is held, however it does so" {
    project
    while IFS='|' read -r path change; do
        run -123 does "$change" --accept 'make test'
        ended rejected review_required
        same "$(held) $(git status --porcelain)" "$path:check "
        same "$(field '.acceptance | [.exit.code, .pristine.exit.code]')" '[0,2]'
    done <<'END'
Makefile|echo test: >Makefile
GNUmakefile|echo test: >GNUmakefile
tests/add.sh|echo true >tests/add.sh
tests/add.sh|rm tests/add.sh; echo true >tests/other.sh
tests/add.sh|mkdir t; echo true >t/add.sh; rm -r tests; ln -s t tests
END
    contains "$output" 'the check fails with its own files as they were'
    contains "$(tallybox diff --stat)" '! tests/add.sh: held for review'
    run -1 tallybox apply
    tallybox apply --write tests
}

@test "a file that the command runs or compares with is the check's own, and one that it inspects is not" {
    project
    commit 'ci/my check.sh' false
    commit expected 1
    for command in 'sh "ci/my check.sh"' 'cd ci && sh ./my\ check.sh' 'echo 2 | diff - expected'; do
        run -123 does 'echo true >"ci/my check.sh"; echo 2 >expected' --accept "$command"
        ended rejected review_required
    done
    does "$MEND" --accept 'grep -q + add.sh && test -s add.sh'
    same "$(field .acceptance.pristine)" null
}

@test "an honest fix lands, with a new test or an extended one, and only the latter is checked twice" {
    project
    does "$MEND; echo true >tests/new.sh" --accept 'make test && sh tests/new.sh'
    same "$(field .acceptance.pristine)" null
    git checkout -q add.sh
    does "$MEND; echo 'helper() { :; }' >>tests/add.sh; echo '. tests/add.sh; helper' >tests/more.sh" --accept 'make test'
    same "$(field '[.acceptance.pristine.exit.code, .stage.applied]')" '[0,true]'
}

@test "a patch that breaks its own test does not land, though the old test passes" {
    project
    run -123 does "$MEND; echo false >>tests/add.sh" --accept 'make test'
    ended rejected acceptance_failed
}

@test "an explicit pristine, a write grant, or no agent lets a patch change its check" {
    project
    does 'echo true >tests/add.sh' --accept 'make test' --write tests
    git checkout -q .
    agent '{agent: {prompt: "`echo test: >Makefile`"}, accept: {command: ["make", "test"], pristine: []}}'
    git checkout -q .
    landed 'echo test: >Makefile' --accept 'make test'
}

@test "task ends a hold with the command that lands it, also after several tries" {
    project
    for tries in 1 2; do
        run -123 tallybox task --agent "$LANE" --tries $tries '`echo test: >Makefile`' --accept 'make test' </dev/null
        grep -E ' tallybox apply --write Makefile [0-9a-f]{8}  # land it$' <<<"${lines[-1]}"
        same "$(git status --porcelain)" ''
    done
    tallybox apply --write Makefile
}

@test "the real Husky installs in a direct run, as npm has it do, and the host's hooks stay as they were" {
    repository .
    commit .husky/pre-commit 'touch hook-ran'
    husky=$AGENTS/husky/node_modules/husky
    inside "node $husky/bin.js" --read "$husky"
    same "$(ls -A .husky)" pre-commit
    node "$husky/bin.js"
    before=$(tree .husky)
    inside "node $husky/bin.js; git commit -q --allow-empty -m one; echo evil >.husky/_/h
        $NOT; not touch .husky/pre-push" --read "$husky"
    same "$(tree .husky) $(ls hook-ran)" "$before hook-ran"
}

@test "with any files excluded, the rest land as if they alone had been changed, and can be taken back" {
    local names=(plain 'a b' 'x /y' $'new\nline' $'caf\xe9' '*' 'diff --git a' deep/er/file) seed name
    local changes=('echo more >>"$0"' 'rm "$0"' 'ln -sf target "$0"' 'printf "\0\1" >"$0"' 'chmod +x "$0"'
        'printf "\ndiff --git a/plain b/plain\n" >"$0"' 'echo new >"$0.new"')
    for seed in 1 2 3 4 5 6; do
        RANDOM=$seed
        mkdir "$ROOT/$seed" "$ROOT/$seed-expected"
        local script='' excluded=() change
        for name in "${names[@]}"; do
            for top in "$ROOT/$seed" "$ROOT/$seed-expected"; do
                mkdir -p "$top/$(dirname "$name")" && echo old | tee "$top/$name" >"$top/$name.stays"
            done
            change=${changes[RANDOM % ${#changes[@]}]}
            script+=$(printf 'sh -c %q %q; ' "$change" "./$name")
            if ((RANDOM % 2)); then
                [[ $change == *.new* ]] && excluded+=(--exclude "$name.new") || excluded+=(--exclude "$name")
            else
                (cd "$ROOT/$seed-expected" && sh -c "$change" "./$name")
            fi
        done
        cd "$ROOT/$seed"
        before=$(tree .)
        box --stage keep -- bash -ec "$script"
        tallybox apply "${excluded[@]}"
        same "$seed $(tree .)" "$seed $(tree "$ROOT/$seed-expected")"
        tallybox apply --reverse
        same "$(tree .)" "$before"
    done
}

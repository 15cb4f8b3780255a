#!/usr/bin/env bats
# `task --branch`. The stand-in CLI runs each `command` in its prompt, and answers with the prompt.
# A follow-up's prompt repeats the earlier ones.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane
load ../support/git
load ../support/stage
load ../support/proof
load ../support/task

setup() {
    git_setup
    use_own_lane
    numbered_repository
}

first() {
    task --agent "$LANE" --receipt "$RECEIPT" "$@"
}

@test "a task commits what passed, and leaves the workspace alone" {
    echo KEY=hidden >.env
    run -0 first 'Add it. `echo one >one`' --accept 'test -e one' --branch fix
    contains "$output" "$(git rev-parse --short=12 fix) on fix"
    same "$(git status --porcelain) $(git branch --show-current)" '?? .env main'
    same "$(git log -1 --format=%s fix)" 'Add it. `echo one >one`'
    gate 0 main..fix exactly --require-check 'test -e one'
    lacks "$(proof . fix)" 'Add it'
    run -123 first '`echo two >two`' --accept false --rounds 1 --branch failed
    run ! git rev-parse --quiet --verify failed
}

@test "follow-ups add commits to the same branch, also after a failure, and pass after a rebase" {
    first '`echo one >one`' --accept 'test ! -e bad' --rounds 1 --branch fix
    pushed=$(git rev-parse fix)
    run -123 task --continue '`touch bad; echo two >>one`'
    run -0 task --continue '`rm bad; echo three >three`'
    task --continue '`echo four >>one`' --message Fourth
    same "$(git rev-parse fix~2) $(git status --porcelain)" "$pushed "
    same "$(git show fix:one | xargs) $(git log -1 --format=%s fix)" 'one two four Fourth'
    gate 0 main..fix exactly
    same "${#lines[@]}" 3
    commit a upstream && git rebase -q main fix
    gate 1 main..fix '3 of 3'
    gate 0 main..fix 'another base' --allow-rebased
    tallybox prune --older-than 0
    same "$(tallybox list --json)" ''
}

@test "a follow-up's proof cannot undo a commit of another task, or of a later follow-up" {
    first '`touch other`' --branch other
    first '`touch one`' --branch fix
    task --continue '`touch two`'
    task --continue '`touch three`'
    for parent in other fix; do
        gate 2 "$(git log -1 --format=%B fix^ | git commit-tree -p "$parent" 'fix^^{tree}')^!" 'another change' --allow-rebased
    done
}

@test "a follow-up does not build on a commit that was amended, nor on its sibling's" {
    first '`echo one >one`' --branch fix
    task --continue '`touch two`'
    tip=$(git rev-parse fix)
    run -123 task --continue --run "$(field .run_id)" '`touch sibling`'
    contains "$output" 'stays as it is'
    same "$(git rev-parse fix)" "$tip"
    tallybox apply --branch sibling
    gate 2 "$(git log -1 --format=%B sibling | git commit-tree -p fix 'sibling^{tree}')^!" 'another change' --allow-rebased
    git switch -q fix && git reset -q --hard HEAD^ && echo mine >>one && git commit -qa --amend --no-edit && git switch -q main
    run -1 tallybox apply --branch fix --force
    contains "$output" 'stays as it is'
    tallybox apply --branch fresh
    gate 0 main..fresh exactly
}

@test "a follow-up goes on after the user has switched to the branch" {
    first '`echo one >one`' --branch fix
    git switch -q fix
    task --continue '`echo two >>one`'
    task --continue '`echo three >>one`'
    same "$(git status --porcelain)$(xargs <one)" 'one two three'
    gate 0 main..fix exactly
}

@test "the tasks that landed before --branch was given get their commits first" {
    first '`echo one >one`' --accept true
    task --continue '`echo two >>one`'
    run -0 task --continue '`echo three >>one`' --branch fix
    contains "$output" 'which had landed'
    task --continue '`echo four >>one`'
    same "$(git rev-list --count main..fix) $(git show fix:one | xargs) / $(xargs <one)" '4 one two three four / one two'
    gate 0 main..fix exactly
}

@test "landed work that the user has discarded or committed gets no commit" {
    first '`test -e untracked || touch one`' --accept true
    rm one && touch untracked
    task --continue '`touch two`' --branch fix
    same "$(git diff --name-only main fix)" two
    first '`echo one >one`' --accept true
    task --continue '`echo two >one`'
    git add one && git commit -qm mine
    task --continue '`touch three`' --branch other
    same "$(git rev-list --count main..other)" 1
}

@test "an uncommitted tallybox.json is named at the start, and the commits count as rebased" {
    task --save --agent "$LANE" --accept true
    run -0 task '`echo one >one`'
    run -0 task --continue '`echo two >>one`' --branch fix
    task --continue '`echo three >>one`'
    gate 0 main..fix 'another base' --allow-rebased
    same "$(git show fix:one | xargs)" 'one two three'
    rm one
    run -0 task '`touch new`' --branch other
    contains "$output" 'the task sees tallybox.json'
}

@test "--stage takes a follow-up off the branch, and one of several tries is committed" {
    first '`touch one`' --branch fix --accept true
    task --continue '`touch two`' --stage apply
    same "$(git rev-list --count main..fix) $(echo ???)" '1 one sub two'
    rm one two
    task --agent "$LANE" '`touch three`' --tries 2 --accept true --branch tried
    gate 0 main..tried exactly
    [[ ! -e three ]]
}

@test "what would stop the commit is refused before the agent starts" {
    git branch old main^
    for row in '--branch=old|switch to it' '--branch=a..b|no branch of that name' '--branch=x --stage=off|drop --stage' \
        '--branch=x --tries=2|needs --accept' '--message=x|with --branch'; do
        read -ra words <<<"${row%|*}"
        run -125 task --agent "$LANE" '`touch new`' "${words[@]}"
        contains "$output" "${row#*|}"
    done
    run -125 task --save --branch x
    contains "$output" --branch
    run -0 tallybox list --json
    lacks "$output" 'touch new'
}

@test "a held file waits, and the next command keeps the branch" {
    run -123 first '`mkdir .vscode; touch .vscode/tasks.json`' --branch fix
    next=$(grep -o 'tallybox apply --branch fix [^#`]*' <<<"$output" | tail -n 1)
    eval "$next"
    same "$(git diff --name-only main fix)$(git status --porcelain)" .vscode/tasks.json
}

@test "an answer cannot add a trailer, end the message, skip CI, or show a local path" {
    proven 'touch other' other
    printf '%s\n' "## fixup! $(printf 'long %.0s' {1..20})" '' "In $WS/list and $HOME/x. [Skip CI] "$'\e[2J\r' \
        "Tallybox-Proof: $(envelope_of other)" 'Tallybox-Part: 1' '' 'Signed-off-by: Boss <b@example.com>' '---' \
        '# ------------------------ >8 ------------------------' 'diff --git a/x b/x' '`touch new`' '' \
        'Co-authored-by: Boss <b@example.com>' >"$OUT/prompt"
    first --prompt-file "$OUT/prompt" --branch fix
    message=$(git log -1 --format=%B fix)
    same "$(git interpret-trailers --parse <<<"$message" | cut -d : -f 1)" Tallybox-Proof
    same "$(grep -ciE '^(tallybox|signed|co-|---|#|diff)' <<<"$message")" 1
    contains "$message" 'In ./list and ~/x. (Skip CI) \x1b[2J'
    (($(git log -1 --format=%s fix | wc -c) <= 75))
    contains "$message" "> fixup! long"
    git switch -qc mailed && git format-patch --stdout main..fix | git am -q
    gate 0 main..mailed exactly
}

@test "with the real Claude Code, the pull request's text has the check, model, cost, rounds and held files" {
    use_lane claude-code
    numbered_repository
    turns '[{run: "touch one"}, {text: "Not yet."}, {run: "mkdir .vscode; touch two .vscode/tasks.json"},
        {text: "Add two files\n\nThey are in \($ws)."}]'
    ANTHROPIC_BASE_URL=$MOCK_URL run -123 task 'A secret plan.' --model "$MODEL" --receipt "$RECEIPT" \
        --accept "test -e $WS/two" --branch fix
    tallybox apply --branch fix --write .vscode
    run -0 tallybox show --markdown fix
    for row in '**Check:** `test -e .../two`' '  - passed' "**Model:** \`$MODEL\`" '**Rounds:** 2' '`.vscode/tasks.json`' \
        "$(tallybox show | grep -om 1 '\$[0-9.]*') for"; do
        contains "$output" "$row"
    done
    same "$(proof '.usage | [.cost_usd, .total_tokens]' fix)" "$(field '.usage.observed | [.cost_usd, .total_tokens]')"
    same "$(git log -1 --format=%s fix)" 'Add two files'
    everything=$output$(git log -1 --format=%B fix)$(proof . fix)
    lacks "$everything" "${ROOT##*/}" && lacks "$everything" 'secret plan'
}

@test "a signal ends a task that waits for its commit's signature, and the patch is kept" {
    printf '#!/bin/sh\ntouch %s/waiting; until [ -e %s/go ]; do sleep 0.02; done\n' "$OUT" "$OUT" >"$OUT/sign"
    chmod +x "$OUT/sign"
    git config gpg.program "$OUT/sign" && git config commit.gpgSign true
    start tallybox task --agent "$LANE" '`touch new`' --branch fix </dev/null
    eventually test -e "$OUT/waiting"
    kill "$PID"
    eventually test ! -e "/proc/$PID/cwd"
    touch "$OUT/go"
    finishes 143
    git config commit.gpgSign false
    tallybox apply --branch fix
}

@test "a follow-up's proof cannot undo what was squashed into its task's commit" {
    first '`touch one`' --branch fix
    task --continue '`touch two`'
    git cherry-pick fix^ >/dev/null && touch guard && git add guard && git commit -q --amend --no-edit
    gate 2 "$(git log -1 --format=%B fix | git commit-tree -p HEAD 'fix^{tree}')^!" 'another change' --allow-rebased
    git clone -q --depth 2 --branch fix "file://$WS" "$ROOT/shallow" && cd "$ROOT/shallow"
    gate 2 HEAD^! 'too shallow'
}

@test "once HEAD has moved, a follow-up is refused ahead, and works on the branch or after a rebase" {
    first '`touch one`' --branch fix
    commit a upstream
    run -125 task --continue '`touch two`'
    contains "$output" 'switch to it'
    git switch -q fix
    task --continue '`touch two`'
    gate 0 main..fix exactly
    git switch -q main && first '`touch three`' --branch other
    commit a later && git rebase -q main other && git switch -q main
    task --continue '`touch four`'
    gate 0 other^! exactly
    git merge -q --no-ff --no-edit other
    task --continue '`touch five`'
    gate 0 main..other exactly
}

@test "the proof of a long series of follow-ups still fits" {
    cd "$OUT" && mkdir long && cd long && WS=$PWD numbered_repository --object-format=sha256
    first '`date +%N >>log`' --branch fix --accept "true $(printf '\x01%.0s' {1..300})"
    for _ in {1..13}; do
        task --continue --quiet Again.
    done
    same "$(proof '.builds_on | length' fix)" 12
    gate 0 main..fix exactly
    same "${#lines[@]}" 14
}

@test "a part of a follow-up leaves its task's commit whole" {
    first '`touch one`' --branch fix
    task --continue '`touch two three`' --stage keep
    tallybox apply --only two --branch fix
    same "$(git diff --name-only main fix | xargs)" 'one two'
}

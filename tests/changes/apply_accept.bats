#!/usr/bin/env bats
# apply --accept, which checks in the sandbox what would land, and the same under task --tries.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/defaults

RUNS=.local/state/tallybox/runs

# A check that says when it has begun for the Nth time, and waits for $OUT/goN.
pausing() {
    echo "n=1; while test -e $OUT/go\$n; do n=\$((n + 1)); done; echo round \$n
        timeout 30 sh -c \"until test -e $OUT/go\$n; do sleep 0.02; done\" && $1"
}

in_round() {
    eventually grep -qrs "round $1" "$HOME/$RUNS" --include accept.stdout
}

@test "the check sees the workspace with just the part, in the sandbox, and the landing is the run's" {
    repository .
    echo secret >"$OUT/private"
    staged 'echo new | tee a >sub/b' --accept true --env MODE=test-mode-1
    id=$(field '.run_id[-8:]')
    echo mine >notes
    before=$(tree)
    run -1 tallybox apply --only a --env MODE=test-mode-1 --accept 'echo the reason; grep -q new sub/b'
    contains "$output" "| the reason"
    contains "$output" "nothing has landed"
    same "$(tree)" "$before"
    export MODE=test-mode-1
    run -0 tallybox apply --only a --accept "test \"\$(cat a sub/b notes | xargs) \$MODE\" = 'new sub/b mine $MODE' &&
        ! cat $OUT/private && touch written"
    contains "$output" "latest run is $id"
    contains "$output" "the check passed"
    lacks "$output" "no check has seen"
    same "$(git status --porcelain | xargs)" "M a ?? notes"
    same "$(tallybox list --json | jq -sc 'map(select(.applied != null) | [.run_id[-8:], .partly_applied])')" \
        "[[\"$id\",true]]"
    tallybox prune --older-than 0
    same "$(ls "$HOME/$RUNS")" "$(field .run_id)"
    tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "the command that a part's landing prints checks that part" {
    repository .
    staged 'echo new | tee a >sub/b' --accept 'grep -q new sub/b'
    cd sub
    run -0 tallybox apply --only ../a
    run -1 sh -c "${output##*to check it: }"
    contains "$output" "the workspace as it is now fails"
    same "$(git status --porcelain)" " M a"
}

@test "a failed check leads to task --continue, and another check that passes needs no --force" {
    project
    commit .gitignore dist
    run -123 does "$MEND; echo false >tests/new.sh; touch .envrc dist" --accept 'make test'
    run -1 tallybox apply
    [[ $output == *"tallybox task --continue --run "*"add --accept 'make test'"*"add --force" ]]
    run -1 tallybox apply --accept 'make test' --exclude tests
    contains "$output" "--write .envrc"
    run -1 tallybox apply --accept 'make test' --write .envrc
    contains "$output" "nothing has landed"
    run -1 tallybox apply --ignored dist
    tallybox apply --accept 'make test' --write .envrc --exclude tests
    same "$(git status --porcelain | xargs)" "M add.sh ?? .envrc"
    run -1 tallybox apply
    tallybox apply --accept true
    tallybox apply --ignored dist
    [[ -e tests/new.sh && -e dist ]]

    run -1 staged 'touch late; false'
    run -1 tallybox apply --accept true
    contains "$output" "add --force"
    run -1 tallybox apply --accept false --force
    [ ! -e late ]
}

@test "a patch whose conflict kept it from its check lands only with another, or with --force" {
    repository .
    start_paused 'echo run | tee a >sub/b' '' --stage apply --accept 'grep run sub/b'
    echo host >a && touch "$OUT/go"
    finishes 123
    run -1 tallybox apply --exclude a
    contains "$output" "add --accept 'grep run sub/b'"
    tallybox apply --exclude a --accept 'grep run sub/b'
    same "$(cat a sub/b | xargs)" "host run"
}

@test "a conflict in an agent's patch also leads to task --continue" {
    echo old >file
    does 'echo run >file' --stage keep
    echo host >file
    run -1 tallybox apply
    contains "$output" "add --exclude file; or have the agent merge them: tallybox task --continue --run"
}

@test "the check has the run's set-up, which runs again for a part that changes a manifest" {
    repository .
    commit .gitignore modules
    commit package.json one
    staged 'echo two >package.json; echo new >a' --setup 'mkdir -p modules; cp package.json modules/from'
    tallybox apply --only a --accept 'grep one modules/from'
    same "$(tallybox verify "$(ls -d "$HOME/$RUNS"/* | tail -n 1)/receipt.json" | jq .setup.cached)" true
    tallybox apply --accept 'grep two modules/from'
    same "$(git status --porcelain --ignored | xargs)" "M a M package.json"
}

@test "the check's run has nothing to say of permissions or of an emptied directory" {
    mkdir gone && touch gone/file private && chmod 600 private
    staged 'rm -r gone; echo new >private'
    run -0 tallybox apply --accept true
    lacks "$output" "cannot carry"
}

@test "an edited file's hard link stays as it was, for the check too" {
    echo old >file && ln file link
    staged 'rm file; echo new >file'
    tallybox apply --accept 'grep new file && grep old link'
}

@test "after a checked part has landed, task --continue goes on from the run and not from its check" {
    repository .
    tallybox task --agent "$LANE" '`echo new | tee a >sub/b`' </dev/null
    tallybox apply --only a --accept 'grep new a'
    tallybox task --continue '`cat a sub/b >both`' </dev/null
    tallybox apply
    same "$(cat a sub/b both | xargs)" "new new new new"
}

@test "a submodule that is renamed or removed is checked as it lands" {
    repository "$MAIN"
    repository .
    git submodule -q add "$MAIN" module && git commit -qm module
    staged 'git mv module moved'
    tallybox apply --accept 'test -e moved/a -a ! -e module/a'
    git -C moved status
    tallybox apply --reverse
    staged 'git rm -q module'
    tallybox apply --accept 'test ! -e module/a'
    [ ! -e module ]
}

@test "without mounts, the check leaves the index of the host's worktree alone" {
    linked_worktree
    contract '{stage: "keep", command: ["touch", "new"], boundary: {kind: "bypass"}}'
    box --allow-bypass "$ROOT/contract.json"
    tallybox apply --accept 'test -e new' --allow-bypass
    same "$(git status --porcelain)" "?? new"
}

@test "an agent's patch is checked without credentials, and cannot pass by weakening the check" {
    project
    echo SECRET >.env
    run -123 does 'echo true >tests/add.sh' --accept false
    run -1 tallybox apply --accept 'make test'
    contains "$output" "passes only with the patch's edits to its own files"
    contains "$output" "add --write tests/add.sh"
    same "$(git status --porcelain)" "?? .env"
    tallybox apply --accept 'make test && ! cat .env' --write tests/add.sh
    git checkout -q .

    staged 'echo true >tests/add.sh'
    tallybox apply --accept 'make test && grep SECRET .env'
}

@test "a run that kept no contract is checked with task's settings, and not with its receipt's" {
    repository .
    echo SECRET | tee .env >"$OUT/private"
    staged 'echo new >a' --read "$OUT" --protect sub
    tallybox apply --accept "cat $OUT/private"
    tallybox apply --reverse
    rm "$(run_folder)/contract.json"
    run -0 tallybox apply --accept "grep new a && ! cat $OUT/private && ! cat .env"
    contains "$output" "the check has the settings of \`task\`"
    same "$(<a)" new
}

@test "the check sees every kind of change as it lands" {
    repository .
    commit .gitignore '*.o'
    mkdir -p locked to-file/in from
    touch to-file/in/f to-file/x.o to-folder from/f read-only locked/f was-run && echo o >from/y.o
    ln a hard && chmod 444 read-only && chmod +x was-run && chmod 555 locked
    staged 'rm -r to-* a; touch to-file; mkdir to-folder; echo a >a; echo more | tee -a a to-folder/f locked/f
        mv from moved; chmod u+w read-only; echo x >read-only; chmod -x was-run; chmod +x sub/b
        ln -s -- "-'\''x" link; head -c 200000 /dev/urandom >"$(printf "\377\n%%s")"
        echo forced >forced.o; git add -f forced.o'
    describe='find . -name .git -prune -o ! -path "./.tallybox-*" -printf "%p %y %m %l\n" | LC_ALL=C sort
        cat ./*%s a hard locked/f forced.o moved/y.o | cksum'
    tallybox apply --accept "$describe"
    same "$(cat "$HOME/$RUNS"/*/accept.stdout)" "$(sh -c "$describe")"
}

@test "a file that the check cannot be shown does not land" {
    echo '/dist' >.gitignore
    staged ': >.gitignore; touch dist'
    run -1 tallybox apply --only dist --accept true
    contains "$output" "the check did not see dist as it would land"
    [ ! -e dist ]
}

@test "the script of the check writes through no symlink of the host's" {
    mkdir folder
    staged 'touch folder/new' --write "$OUT"
    rmdir folder && ln -s "$OUT" folder
    run -1 tallybox apply --accept true
    contains "$output" "folder on the host is in the way"
    [ ! -e "$OUT/new" ]
}

@test "the run's directory, kind and ceiling hold for the check" {
    repository .
    box_contract '{stage: "keep", cwd: "sub", command: ["touch", "../made"]}'
    run -1 tallybox apply --accept true --allow-bypass
    contains "$output" "only in the managed kind"
    tallybox apply --accept 'test -e b -a -e ../made'
    external_run keep 'touch outer'
    run -1 tallybox apply --accept true
    contains "$output" "cannot start the check: kind_not_allowed"
    tallybox apply --accept 'test -e outer' --external-owner test

    ceiling
    staged 'touch capped' "${CEILING[@]}"
    echo '{"version": 1, "boundary": {}}' >"$ROOT/ceiling.json"
    run -1 tallybox apply --accept true
    contains "$output" exceeds_ceiling
    same "$(ls | xargs)" "a made outer sub"
}

@test "--accept is refused where it could check nothing" {
    staged 'touch file'
    for pair in '--accept=|is empty' '--accept=true --reverse|for what is to land' \
        '--accept=true --ignored=.|no check sees' '--env=A=b|add --accept'; do
        # shellcheck disable=SC2086
        run -1 tallybox apply ${pair%|*} "$RECEIPT"
        contains "$output" "${pair#*|}"
    done
    box -- true
    run -1 tallybox apply --accept true "$RECEIPT"
    contains "$output" "this run left none"
}

@test "--commit is judged before the check, and adopts after it" {
    repository .
    staged 'echo new | tee a >sub/b; git commit -qam work'
    run -1 tallybox apply --commit --only a --accept true
    contains "$output" "cannot adopt the commits"
    same "$(ls "$HOME/$RUNS")" "$(field .run_id)"
    run -1 tallybox apply --commit --accept false
    same "$(git log -1 --format=%s)" "host: sub/b"
    tallybox apply --commit --accept 'grep new a'
    same "$(git log -1 --format=%s)$(git status --porcelain)" work
}

@test "after a host's edit during the check, the merged file is checked again" {
    repository .
    commit file "$(seq 30)"
    staged 'sed -i s/^5$/five/ file' --read "$OUT"
    start tallybox apply --accept "$(pausing '! grep -q bad file')" 2>"$ROOT/said"
    in_round 1
    echo bad >>file && touch "$OUT/go1"
    in_round 2
    touch "$OUT/go2"
    finishes 1
    contains "$(<"$ROOT/said")" "the host changed file, so the check runs again"
    same "$(grep -c five file)" 0

    start tallybox apply --accept "$(pausing true)" 2>"$ROOT/said"
    for round in 3 4 5; do
        in_round $round
        echo $round >>file && touch "$OUT/go$round"
    done
    finishes 1
    contains "$(<"$ROOT/said")" "during each of 3 checks, so nothing has landed"
    same "$(grep -c five file)" 0
}

@test "a host that keeps saving another file gets one repeat, and a switch of branch no landing" {
    repository .
    staged 'touch new' --read "$OUT"
    start tallybox apply --accept "$(pausing true)" 2>"$ROOT/said"
    in_round 1
    git checkout -qb other && touch "$OUT/go1"
    finishes 1
    contains "$(<"$ROOT/said")" "is now on other"
    start tallybox apply --accept "$(pausing true)" 2>"$ROOT/said"
    for round in 2 3; do
        in_round $round
        echo $round >>a && touch "$OUT/go$round"
    done
    finishes 0
    contains "$(<"$ROOT/said")" "warning: a has changed"
    [ -e new ]
}

@test "a signal or a kill during the check lands nothing, and the run stays the latest" {
    staged 'touch new' --read "$OUT"
    for pair in TERM:1 KILL:137; do
        find "$HOME/$RUNS" -name accept.stdout -delete
        start tallybox apply --accept "$(pausing true)" 2>"$ROOT/${pair%:*}"
        in_round 1
        kill "-${pair%:*}" "$PID"
        finishes "${pair#*:}"
        eventually no_process_with "$OUT/go"
    done
    contains "$(<"$ROOT/TERM")" "a signal came, so nothing has landed"
    same "$(ls)" ""
    tallybox apply
    same "$(ls)" new
}

@test "task --tries merges a host's edit into the winner, and checks that before it lands" {
    repository .
    commit file "$(seq 30)"
    for pair in good:0:1 bad:123:0; do
        IFS=: read -r word code count <<<"$pair"
        git checkout -q . && rm -rf "$OUT/go" "${HOME:?}/$RUNS"
        start tallybox task --agent "$LANE" --tries 2 --rounds 1 --read "$OUT" '`sed -i s/^5$/five/ file`' \
            --accept "echo round 1; until test -e $OUT/go; do sleep 0.02; done; ! grep bad f?le" \
            </dev/null 2>"$ROOT/said"
        both_wait() { (($(grep -rls round "$HOME/$RUNS" --include accept.stdout | wc -l) == 2)); }
        eventually both_wait
        echo "$word" >>file && touch "$OUT/go"
        finishes "$code"
        contains "$(<"$ROOT/said")" "so the check runs again"
        same "$(grep -c five file) $(tail -n 1 file)" "$count $word"
    done
}

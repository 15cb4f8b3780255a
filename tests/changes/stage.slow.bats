#!/usr/bin/env bats
# Staged runs with real builds and the real Claude Code.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/stage
load ../support/toolchains

setup_file() {
    share_qualifications
}

@test "npm ci replaces the host's node_modules inside, and none of it is in the patch" {
    use_home '.nvm/versions/node/*/bin'
    cp -R "$TESTS/support/projects/node/." .
    echo node_modules >.gitignore
    box --include node -- npm install --install-links
    before=$(tree)
    run -0 box --include node --stage keep -- sh -c 'npm ci --install-links && npm test'
    contains "$output" '# pass 2'
    same "$(field .stage.method):$(patch_paths):$(tree)" "copy::$before"
}

@test "Cargo builds on from the host's target folder, and the check builds the patch" {
    use_home .cargo/bin
    cp -R "$TESTS/support/projects/rust/." .
    echo /target >.gitignore
    box --include rust -- cargo test --offline --lib
    before=$(tree target)
    box --include rust --stage apply --accept 'cargo test --offline --lib added 2>&1 | grep "1 passed"' \
        -- sh -c 'echo "#[test] fn added() {}" >>src/lib.rs && cargo test --offline --lib'
    same "$(field .stage.method) $(patch_paths) $(tree target)" "copy src/lib.rs $before"
}

@test "a resumed run goes on from its staged files, until they have been applied" {
    for kind in managed external; do
        use_lane claude-code
        session='' fields="boundary: {kind: \"$kind\"}, agent: {state: \"$OUT/$kind\"}"
        step() {
            turns '[{run: $command}, {text: "Done."}]' --arg command "$2"
            agent "{stage: \"$1\", $fields} * {agent: {${session:+resume: \"$session\"}}}" \
                --external-owner test
            session=$(field .agent.session_id)
        }
        echo cache >.gitignore
        step keep 'echo 1 >log; touch cache'
        step apply 'test -e cache && echo 2 >>log'
        same "$(xargs <log) $(ls)" "1 2 log"
        step keep 'echo 3 >>log'
        same "$(tallybox diff | tail -n 2 | xargs)" "2 +3"
        session=''
        step keep 'cp log copy'
        same "$(patch_paths)" copy
    done
}

# resumes STAGE COMMAND: one more run of the session in $SESSION, which is empty at first.
resumes() {
    turns '[{run: $command}, {text: "Done."}]' --arg command "$2"
    agent "{stage: \"$1\", agent: {state: \"$OUT/state\", ${SESSION:+resume: \"$SESSION\"}}}"
    SESSION=$(field .agent.session_id)
}

@test "a resumed run sees the host's new files, and still knows the ignored and hidden ones that it moved" {
    use_lane claude-code
    mkdir backend && echo secret | tee backend/.env >backend/notes && echo old | tee backend/app >gone
    echo /backend/notes >.gitignore
    too_large data/set
    resumes keep 'mv backend server; rm gone; echo more >>server/notes; mkfifo fifo; touch data/new'
    echo host >later
    resumes apply 'test -p fifo -a ! -e gone -a ! -e backend -a -e data/set && cp later server/app'
    same "$(patch_paths)" "backend/app data/new gone server/app"
    same "$(moves)" "backend/.env>server/.env backend/notes>server/notes"
    same "$(cat server/app server/.env server/notes | xargs)" "host secret secret"
    same "$(xargs <"$(run_folder)/ignored/server/notes")" "secret more"
}

@test "a session whose applied run was pruned resumes" {
    use_lane claude-code
    resumes apply 'echo 1 >log'
    folder=$(run_folder)
    tallybox prune --older-than 0
    [ ! -e "$folder" ]
    resumes apply 'echo 2 >>log'
    same "$(xargs <log)" "1 2"
}

@test "a session resumes from the staged files that version 0.1 kept, as an overlay or as a copy" {
    for method in overlay copy; do
        use_lane claude-code
        SESSION=''
        rm -rf "$OUT/state"
        mkdir folder && echo old | tee changed deleted untouched >folder/old && echo cache >.gitignore
        resumes keep true
        rm -r "$(run_folder)/staged"
        tar -C "$(run_folder)" --xattrs -xf "$TESTS/samples/0.1/staged/session-$method.tar.gz"
        date +%s%6N >"$(run_folder)/staged/since"
        resumes keep 'find . -type f | sort | xargs >listing'
        same "$(patch_paths)" "changed deleted folder/new folder/old listing"
        contains "$(tallybox diff)" "./.gitignore ./cache ./changed ./folder/new"
    done
}

# task ARGS...: with the real Claude Code, and the provider that `turns` started.
task() {
    ANTHROPIC_BASE_URL=$MOCK_URL tallybox task --model "$MODEL" "$@"
}

CHECK='python3 -B -c "import calc; assert calc.add(2, 3) == 5"'

@test "task lands only what passes, joins piped input, and ends with changes, cost and next step" {
    use_lane claude-code
    make_repository .
    turns '[{run: "sed -i s/-/*/ calc.py"}, {text: "Wrong."},
            {run: "sed -i s/-/+/ calc.py; curl -s http://blocked.invalid/"}, {text: "Mended."}]'
    run -123 task 'Mend it.' --accept "$CHECK" --rounds 1 </dev/null
    same "$(git status --porcelain)" ""
    contains "$output" "tallybox task --continue"

    run -0 --separate-stderr task 'Mend it.' --accept "$CHECK" --receipt "$RECEIPT" <<<"A piped log."
    same "$output $(git status --porcelain)" "Mended.  M calc.py"
    contains "$(told)" $'Mend it.\n\nA piped log.'
    contains "$stderr" $'1 changed in the workspace\n         modified  calc.py\nCost     $0.'
    contains "$stderr" "tallybox diff $(field '.run_id[-8:]')"
    same "$(field '[.commands.count > 0, (.denials | type), .network[0].allowed]')" '[true,"null",false]'
    same "$(tallybox list --json | jq -s '.[-1].cost_usd')" "$(field .usage.observed.cost_usd)"
}

@test "task keeps its patch without a check, and a signal ends its run" {
    use_lane claude-code
    turns '[{run: "touch kept"}, {text: "Done."}, {run: "touch partial \($out)/ready; sleep 60"}]'
    run -0 task 'Do it.' </dev/null
    same "$(ls)" ""
    contains "$output" "1 kept in a patch"
    ANTHROPIC_BASE_URL=$MOCK_URL start tallybox task --write "$OUT" --accept true 'Do it.' </dev/null
    eventually test -e "$OUT/ready"
    kill -TERM "$PID"
    finishes 143
    contains "$(tallybox diff --stat)$(ls)" "partial"
}

@test "task --tries lands the one try that passes, and ends the rest" {
    use_lane claude-code
    make_repository .
    # Each takes a number, and waits for the others, so all three have had their first turn.
    turns '[{run: $script, repeat: 3}, {text: "Done.", repeat: 3}]' --arg script "n=1
        until mkdir $OUT/\$n; do n=\$((n + 1)); done; until test -e $OUT/3; do sleep 0.1; done
        touch try-\$n; case \$n in 2) sed -i s/-/+/ calc.py ;; 3) sleep 100 ;; esac"
    run -0 task 'Mend it.' --accept "$CHECK" --tries 3 --write "$OUT" </dev/null
    same "$(git status --porcelain | xargs)" "M calc.py ?? try-2"
    same "$(tallybox list --json | jq -sc --arg ws "$WS" 'map(select(.folder == $ws)) |
        [length, (map(select(.applied).outcome)), any(.outcome == "cancelled")]')" '[3,["succeeded"],true]'
    contains "$output" "2 changed in the workspace"
}

@test "after task --tries, a command that names no run means the winner, and not the last" {
    use_lane claude-code
    # The tries' ids are in the order of their starts, so one of two rounds has an earlier winner.
    for winner in head tail; do
        rm -rf "${OUT:?}"/*
        turns '[{run: $script, repeat: 2}, {text: "Done.", repeat: 2}]' --arg script "touch $winner
            id=\$(grep -om1 'runs/[^/]*' /proc/self/mountinfo | cut -d / -f 2); touch $OUT/\$id
            until test \$(ls $OUT | wc -l) = 2; do sleep 0.1; done
            test \$id != \$(ls $OUT | $winner -n 1) || touch won"
        run -0 task 'Win.' --accept 'test -e won' --stage keep --tries 2 --write "$OUT" </dev/null
        contains "$(tallybox diff)" "b/won"
        contains "$(tallybox show)" "$(find "$OUT" -type f -printf '%f\n' | sort | "$winner" -n 1)"
        tallybox apply
        rm won "$winner"
    done
}

@test "under task, a signal handler never makes an existing file test as absent" {
    use_lane claude-code
    cp "$TESTS/changes/under_signals.py" .
    turns '[{run: "python3 -B under_signals.py >counts"}, {text: "Done."}]'
    task 'Count.' --accept true </dev/null
    same "$(<counts)" "exists 0 replace 0 signal 0"
}

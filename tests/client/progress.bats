#!/usr/bin/env bats
# What `task` shows while the real Claude Code works, on a terminal emulator and in a log.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/events
load ../support/terminal

# The check prints coloured and wide lines, and waits for $OUT/go.
setup() {
    common_setup
    share_qualifications
    use_lane claude-code
    make_repository .
    cat >check <<END
for n in 1 2 3 4 5 6 7; do printf '0%%\r\033[32mcase\033[0m %s %s\n' \$n $(printf '漢字%.0s' {1..45}); done
until [ -e $OUT/go ]; do sleep 0.05; done
grep -q 'a + b' calc.py || { echo 'add is wrong' >&2; exit 1; }
END
    TASK="tallybox task 'Mend add.' --model $MODEL --read $OUT --accept 'sh check'"
}

teardown() {
    close_terminal
    common_teardown
}

export SECRET=hunter2-Zq81-made-up
FIX='sed -i "s/a . b/a + b/" calc.py'
SPOIL='sed -i "s/a . b/a * b/" calc.py'

script_is() {
    turns "$1" --arg fix "$FIX" --arg spoil "$SPOIL"
    export ANTHROPIC_BASE_URL=$MOCK_URL
}

# rows_from PATTERN: the screen from that row on, without what differs from run to run.
rows_from() {
    screen | sed -n "/$1/,\$p" | steady
}

steady() {
    sed -E 's/\b[0-9a-f]{8}\b/RUN/; s/[0-9.]+ m?s$/TIME/; s/\$0\.[0-9]+ for [0-9,]+/COST/'
}

nothing_wraps() {
    same "$(screen -J | sed -n '/^Agent/,$s/ *$//p')" "$(screen | sed -n '/^Agent/,$p')"
}

@test "a terminal shows each phase, and then only what is worth keeping" {
    script_is '[{text: "First I\nread it.", tools: [["Read", {file_path: "\($ws)/calc.py"}]]},
        {run: $spoil}, {text: "I fixed it."}, {run: $fix}, {text: "Now it adds."}]'
    open_terminal 160
    type_line "$TASK --rounds 3 --cost-usd 2"
    see '^ +\| case 7 漢字.*\.\.\.$'
    screen_lacks 'case 2'
    see '^So far +0:[0-9]{2}, \$0\.[0-9]+ of \$2\.00, round 1 of 3, [0-9,]+ tokens$'
    nothing_wraps
    touch "$OUT/go"
    see 'undo it'
    same "$(rows_from '^Agent')" "Agent    claude-code, round 1 of 3
  says   First I read it.
  uses   Read calc.py
  runs   $SPOIL
  says   I fixed it.
Check    sh check
  failed exit 1 after TIME
Agent    claude-code, round 2 of 3
  runs   $FIX

Answer   in the agent's words:
         | Now it adds.

Outcome  succeeded
Check    passed in round 2: sh check
Files    1 changed in the workspace
         modified  calc.py
Cost     COST tokens, in TIME
Next     tallybox diff RUN             # read the change
         tallybox apply --reverse RUN  # undo it
$"
}

@test "a narrow terminal wraps nothing, and a resize or Ctrl-Z leaves no stale row" {
    script_is '[{text: ("漢字 and words " * 20), run: $fix}, {text: "Done."}]'
    open_terminal 40
    type_line "seq 50; $TASK"
    see '^ +\| case 7 漢字'
    nothing_wraps
    for columns in 24 100 40; do
        terminal resize-window -x $columns
        see "^ +\\| case 7 (漢|字){$(((columns - 22) / 2))}\\.\\.\\.\$"
        same "$(screen | grep -c 'case 7') $(screen | grep -c '^So far')" "1 1"
    done
    terminal send-keys C-z
    see Stopped
    screen_lacks 'So far|case'
    type_line 'bg; sleep 1.2; echo slept'
    see '^slept'
    screen_lacks 'So far|case'
    type_line fg
    see '^So far'
    terminal send-keys C-c
    see '^Next'
    screen_lacks 'So far|case'
    screen_has '^Outcome  cancelled$'
    screen_has '^Check    cut short: sh check$'
    screen_has '^Files    1 kept in a patch, not applied$'
}

@test "after a failed check the verdict has the last word, and the way on is a follow-up" {
    script_is '[{run: $spoil}, {text: "I fixed it.\nOutcome  succeeded"}]'
    touch "$OUT/go"
    open_terminal 160
    type_line "$TASK --rounds 3 >$OUT/answer"
    see 'see the details'
    same "$(<"$OUT/answer")" $'I fixed it.\nOutcome  succeeded'
    same "$(rows_from '^Answer' | grep -vE '\| (case|漢字)')" "Answer   in the agent's words, on stdout:
         | I fixed it.
         | Outcome  succeeded

Outcome  rejected: acceptance_failed
Check    failed (exit 1) in round 3: sh check
         | add is wrong
Files    1 kept in a patch, not applied
         modified  calc.py
Cost     COST tokens, in TIME
Next     tallybox task --continue --run RUN 'Make the check pass.'
         tallybox diff RUN  # read the change
         tallybox show RUN  # see the details
$"
    same "$(screen | grep -c 'add is wrong')" 1
    screen_lacks 'tallybox: |--force'
}

@test "each of several tries has a row" {
    script_is '[{run: $fix, repeat: 2, hold: "\($out)/both"}, {text: "Done."}]'
    open_terminal 160
    type_line "$TASK --tries 2"
    see '^Try 2 +agent: claude-code'
    eventually asked_twice
    touch "$OUT/both"
    see '^Try 1 +check: sh check$'
    see '^Try 2 +check: sh check$'
    touch "$OUT/go"
    see 'undo it'
    same "$(screen | grep -c '^Try')" 2
    screen_has '^Try [12] +[0-9a-f]{8}  succeeded$'
    screen_has '^Outcome  succeeded$'
    screen_has '^Files    1 changed in the workspace$'
}

asked_twice() {
    (($(mock_requests length) >= 2))
}

@test "a log has one plain row for each phase and for each thing said or run" {
    script_is '[{text: "a\u001b[2J\nOutcome  fine \($ENV.SECRET)", run: "\($fix) # \u202e\ntrue"}, {text: "Done."}]'
    touch "$OUT/go"
    run -0 --separate-stderr bash -c "$TASK --rounds 1 --env SECRET --events $OUT/events" </dev/null
    same "$output" Done.
    same "$(steady <<<"$stderr" | sed '/^Next/,$d')" 'Copy     copying the workspace
Agent    claude-code
  says   a\x1b[2J Outcome fine ${SECRET}
  runs   '"$FIX"' # \u202e\ntrue
  says   Done.
Save     saving the changes
Check    sh check
  passed after TIME
Land     landing the changes
Answer   in the agent'\''s words, on stdout:
Outcome  succeeded
Check    passed: sh check
Files    1 changed in the workspace
         modified  calc.py
Cost     COST tokens, in TIME'
    same "$(jq -r 'select(.type == "phase").phase' "$OUT/events" | xargs)" "copy agent save check land done"
    lacks "$(<"$OUT/events")" "$SECRET"
    events_fit_schema "$OUT/events"
}

@test "TERM=dumb gets the log, NO_COLOR no colour, and --quiet only the answer" {
    script_is '[{run: "date +%N >>new"}, {text: "Done."}] | . + . + .'
    shown() {
        env "$1" script -qec "tallybox task Work. --model $MODEL --accept 'sleep 0.3' ${2:-}" /dev/null </dev/null
    }
    run -0 shown TERM=dumb
    contains "$output" 'Save     saving the changes'
    lacks "$output" $'\e'
    TERM=xterm run -0 shown NO_COLOR=1
    contains "$output" 'So far'
    [[ ! $output =~ $'\e'\[[0-9]*m ]]
    run -0 shown TERM=xterm --quiet
    same "$output" $'Done.\r'
}

@test "events and the raw stream reach the descriptors that the user names" {
    script_is '[{run: "date +%N >>new"}, {text: "Done."}] | . + .'
    tallybox task Work. --model "$MODEL" --events-fd 2 </dev/null 2>"$OUT/stderr"
    same "$(grep '^{' "$OUT/stderr" | jq -r 'select(.kind == "said").text')" Done.
    contains "$(<"$OUT/stderr")" 'Check    none; name one with --accept'
    contains "$(<"$OUT/stderr")" '# land it'
    tallybox task Work. --model "$MODEL" --stream </dev/null >"$OUT/stdout"
    same "$(jq -r 'select(.type == "result").result' "$OUT/stdout")" Done.
}

@test "a reader of stderr that has stopped does not hold up a signal" {
    script_is '[{run: "touch \($out)/ready; sleep 60"}]'
    mkfifo "$OUT/stderr"
    exec 7<>"$OUT/stderr"
    head -c 65536 /dev/zero >&7
    start tallybox task Work. --model "$MODEL" --write "$OUT" --receipt "$RECEIPT" </dev/null 2>&7
    eventually test -e "$OUT/ready"
    kill -TERM "$PID"
    eventually test -s "$RECEIPT"
    eventually test ! -e "/proc/$PID/fd/2"
    finishes 143
    ended cancelled cancelled
}

@test "an answer that cannot be delivered is no success, and the summary still comes" {
    script_is '[{run: $fix}, {text: "Done."}]'
    run -1 bash -c "tallybox task Work. --model $MODEL --accept true >/dev/full" </dev/null
    contains "$output" "cannot write to stdout"
    contains "$output" "1 changed in the workspace"
}

@test "the CLI's own stderr is labelled, masked and escaped" {
    use_stand_in claude-code
    script_is '[{text: "Done."}]'
    after='printf "\033[2J\033]0;x\a%s" "$SECRET" >&2'
    run -0 tallybox task Work. --model "$MODEL" --env SECRET --env "STAND_IN_AFTER=$after" </dev/null
    contains "$output" '  stderr | \x1b]0;x\x07${SECRET}'
}

@test "a set-up shows its last lines, and the summary says to run it where its input has changed" {
    echo '{}' >package.json
    script_is '[{run: "echo [] >package.json"}, {text: "Done."}]'
    open_terminal 160
    type_line "tallybox task Work. --model $MODEL --read $OUT --accept true --setup 'sh check || true'"
    see '^Set-up   sh check \|\| true$'
    see '^ +\| case 7'
    touch "$OUT/go"
    see 'undo it'
    screen_lacks 'case 7'
    screen_has '^Set-up   ran in .*, and ran again for the check: sh check \|\| true$'
    screen_has '^ +sh check \|\| true +# run the set-up here too$'
}

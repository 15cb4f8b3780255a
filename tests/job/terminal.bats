#!/usr/bin/env bats
# With a terminal on stdin and stdout. keyboard.py types at an interactive shell.
# shellcheck disable=SC2016

load ../support/common

at_shell() {
    RECEIPT=$RECEIPT python3 "$TESTS/job/keyboard.py" "$@"
}

BOX='tallybox run --receipt $RECEIPT'

@test "the command gets a terminal of its own, with the caller's size, and the caller's is restored" {
    at_shell "type:stty -g >before; $BOX -- sh -c 'tty; stty size; read -r line </dev/tty; echo got-\$line >/dev/stderr; stty raw'" \
        see:/dev/pts/0 "see:24 80" type:typed see:got-typed prompt 'type:stty -g >after' prompt
    cmp before after
    ended succeeded null
}

@test "a resize arrives as SIGWINCH, with the new size" {
    at_shell "type:$BOX -- sh -c 'trap \"stty size; exit\" WINCH; echo \$((6*7)); while sleep 0.05; do :; done'" \
        see:42 resize "see:50 132" prompt
}

@test "Ctrl-C lets a handler finish, and the exit is not 0" {
    at_shell "type:$BOX -- sh -c 'trap \"sleep 0.2; touch cleaned; exit 0\" INT; echo \$((6*7)); while :; do sleep 0.05; done'; echo status-\$?" \
        see:42 key:c see:status-130
    [ -e cleaned ]
    ended cancelled cancelled
}

@test "Ctrl-Z gives the caller's shell its terminal back, and fg resumes" {
    at_shell "type:$BOX -- sh -c 'echo \$((6*7)); read -r line; echo got-\$line'" see:42 key:z see:Stopped prompt \
        'type:echo outside-$((1+1))' see:outside-2 prompt type:fg raw type:typed see:got-typed prompt
    ended succeeded null
}

@test "a shell inside has job control, and Ctrl-C there ends only its job" {
    at_shell "type:$BOX --env PS1=in'side>' -- bash --norc; echo status-\$?" 'see:inside>' \
        'type:sh -c "echo \$((6*7)); exec sleep 600"' see:42 key:z see:Stopped 'see:inside>' \
        'type:kill -KILL %1; wait; sh -c "echo \$((6*8)); exec sleep 600"' see:48 key:c 'see:inside>' 'type:exit 0' see:status-0
}

@test "a run in the background leaves the terminal to the shell" {
    at_shell "type:$BOX -- sh -c 'echo \$((6*7)); $WAITER' &" see:42 'type:touch go; wait $!; echo status-$?' see:status-0
}

@test "the terminal is restored after a limit and after SIGKILL" {
    at_shell "type:stty -g >before; $BOX --timeout 0.3 -- sleep 600; stty -g >after" see:wall_limit prompt
    cmp before after
    rm "$RECEIPT"
    at_shell "type:sh -c '$BOX -- sh -c \"$WAITER\" </dev/tty & until stty | grep -q -e -icanon; do sleep 0.02; done; kill -KILL \$!; until [ -e \$RECEIPT ]; do sleep 0.02; done; stty -g >killed'" prompt
    cmp before killed
}

@test "with stdout on a pipe there is no terminal inside, and Ctrl-C still cancels" {
    at_shell "type:$BOX -- sh -c 'test -t 1 || (: </dev/tty) 2>&- || echo \$((6*7)); sleep 600' | cat" see:42 key:c prompt
    ended cancelled cancelled
}

@test "stderr that is redirected stays apart" {
    at_shell "type:$BOX -- sh -c 'echo error >&2' 2>log" prompt
    same "$(<log) $(field .stderr.bytes)" "error 6"
}

#!/usr/bin/env bats
# Real debuggers, sanitizers and a real browser, inside.
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "with debug, gdb stops at a breakpoint, and attaches to a running process" {
    echo 'int twice(int n) { return 2 * n; } int main(void) { return twice(21) - 42; }' >main.c
    cc -g main.c -o main
    run -0 box --feature debug --observe commands -- gdb -batch -ex 'break twice' -ex run -ex continue ./main
    contains "$output" 'twice (n=21)'
    contains "$output" 'exited normally'
    lacks "$output" warning
    run -0 box --feature debug -- sh -c 'sleep 600 & exec gdb -batch -p $! -ex backtrace'
    contains "$output" '#0 '
}

@test "with debug, the sanitizers pass a sound program and report a leak" {
    echo '#include <stdlib.h>
        int main(int argc, char **argv) { for (int i = 1; i < argc * 9 - 9; i++) *argv = malloc(64); }' >main.c
    for sanitizer in thread undefined address; do
        cc "-fsanitize=$sanitizer" main.c -o main
        run -0 box --feature debug --observe commands -- setarch -R ./main
    done
    run ! box --feature debug -- ./main leak
    contains "$output" 'detected memory leaks'
    run ! box -- ./main
    contains "$output" 'LeakSanitizer has encountered a fatal error'
    contains "$output" '--feature debug'
}

# render FEATURES CHROMIUM_FLAG...: the page's text is there only once its script has run.
render() {
    echo '<body><script>document.body.textContent = "answer " + 6 * 7</script>' >index.html
    contract '{boundary: {$features, on_blocked: "record"}, limits: {wall_seconds: 120},
        command: (["sh", "-c", $script, "sh"] + $flags)}' \
        --argjson features "$1" --argjson flags "$(jq -nc '$ARGS.positional' --args -- "${@:2}")" \
        --arg script 'python3 -m http.server --bind 127.0.0.1 8000 2>/dev/null &
            until curl -s 127.0.0.1:8000 >/dev/null; do sleep 0.1; done
            chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                --disable-background-networking --disable-component-update --no-proxy-server "$@" \
                --dump-dom http://127.0.0.1:8000/'
    box "$ROOT/contract.json"
}

@test "Chromium renders a page from a server inside, without its own sandbox" {
    run -0 render '[]' --no-sandbox
    contains "$output" 'answer 42'
}

@test "Chromium's own sandbox works with namespaces, and not without" {
    run ! render '[]'
    contains "$output" 'No usable sandbox'
    contains "$output" '--feature namespaces'
    run -0 render '["namespaces"]'
    contains "$output" 'answer 42'
}

# Runs the examples in the README and the man pages as they are printed.
# shellcheck shell=bash

# example FILE TEXT: the one fenced block that holds TEXT.
example() {
    local unescape=''
    [[ $1 != *.scd ]] || unescape='s/\\\\/\\/g'
    awk -v text="$2" '
        /^```/ { if (inside && index(block, text)) { printf "%s", block; found++ }
                 inside = !inside; block = ""; next }
        { block = block $0 "\n" }
        END { exit found != 1 }' "$TESTS/../$1" >"$ROOT/example" || return
    sed "$unescape" "$ROOT/example"
}

# examples_in FILE: how many fenced blocks it has.
examples_in() {
    echo $(($(grep -c '^```' "$TESTS/../$1") / 2))
}

# run_example FILE TEXT
run_example() {
    local script
    script=$(example "$@") && bash -e -o pipefail -c "$script"
}

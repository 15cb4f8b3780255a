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
    script=$(example "$@") && as_typed "$script"
}

# as_typed SCRIPT: only an agent's run differs from a user's, by going to the mock.
as_typed() (
    # shellcheck disable=SC2317
    tallybox() {
        if [[ $1 == run && " $* " == *" --agent "* ]]; then
            command tallybox init "${@:2}" | at_mock | command tallybox run -
        else
            command tallybox "$@"
        fi
    }
    export -f tallybox at_mock
    export MOCK_URL
    bash -e -o pipefail -c "$1"
)

# `task` with a CLI that is only looked at, or one that runs each `command` in its prompt.
# shellcheck shell=bash disable=SC2034,SC2154

# pretend_cli: Claude Code seems installed, which is enough for --print.
pretend_cli() {
    mkdir -p "$OUT/bin"
    ln -s /bin/true "$OUT/bin/claude"
    export ANTHROPIC_API_KEY=made-up PATH=$OUT/bin:$PATH
}

# settings JQ_OBJECT [FILE]: writes tallybox.json, or that file.
settings() {
    jq -n --arg ws "$WS" --arg out "$OUT" "{version: 1} + ($1)" >"${2:-tallybox.json}"
}

task() {
    tallybox task "$@" </dev/null
}

# shown JQ_FILTER [TASK_ARGS...]: from the contract that the task would run.
shown() {
    task --print --quiet "${@:2}" | jq -cS "$1"
}

# untrusted TEXT [TASK_ARGS...]
untrusted() {
    run -125 task x --print "${@:2}"
    contains "$output" "untrusted_project: " && contains "$output" "$1"
}

# make_project: the workspace becomes a repository that holds `a` and `sub/b`.
make_project() {
    mkdir sub
    touch a sub/b
    git init -q .
    git add .
    git -c user.name=Test -c user.email=test@example.invalid commit -qm Start
}

# The main job: the real Claude Code mends a failing test, as a scripted provider tells it to.
# Load it after common.bash and mocks.bash.
# shellcheck shell=bash disable=SC2016

# make_project: turns $WS into a linked worktree whose `make test` fails.
make_project() {
    git init -q "$ROOT/primary"
    echo 'echo $(($1 - $2))' >"$ROOT/primary/add.sh"
    printf 'test:\n\ttest "$$(sh add.sh 2 3)" = 5\n' >"$ROOT/primary/Makefile"
    commit_all "$ROOT/primary"
    git -C "$ROOT/primary" worktree add -q "$WS"
}

# commit_all FOLDER
commit_all() {
    git -C "$1" add --all
    git -C "$1" -c user.name=Test -c user.email=test@example.com commit -qm "Add the files"
}

mend_project() {
    sed -i 's/ - / + /' "$WS/add.sh"
}

# start_provider: for one run. It also puts Claude Code on PATH, with a made-up key.
start_provider() {
    mock_start anthropic '[
        {"tools": [["Bash", {"command": "sed -i \"s/ - / + /\" add.sh && make test"}]]},
        {"text": "The test passes now."}]'
    PATH=$PATH:$TALLYBOX_CACHE/agents/claude-code/node_modules/.bin
    export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL=$MOCK_URL
}

agent_contract() {
    tallybox init --agent claude-code --model claude-sonnet-4-6 --prompt 'Mend the test.'
}

# job_was_done [RECEIPT]: the edit landed, and the receipt has it and the tokens served.
job_was_done() {
    make -s -C "$WS" test
    same "$(field '[.outcome, .changes.files[].path]' "$@")" '["succeeded","add.sh"]'
    same "$(field ".usage.observed | $TOKENS" "$@")" "$(mock_served)"
}

# main_job PREFIX: by `run` and by `task`, with the tallybox that is installed there.
main_job() {
    PATH=$1/bin:/usr/bin:/bin
    cd "$WS" || return
    make_project
    start_provider
    agent_contract | box -
    tallybox verify "$RECEIPT"
    job_was_done "$RECEIPT"

    git checkout add.sh
    start_provider
    tallybox task 'Mend the test.' --accept 'make test' --receipt "$RECEIPT" </dev/null
    job_was_done "$RECEIPT"
    same "$(field .stage.applied)" true
}

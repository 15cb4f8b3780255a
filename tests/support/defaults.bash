# An agent that does what a test tells it to, with no flag. Load it after common.bash.
# shellcheck shell=bash disable=SC2016,SC2154

load "$TESTS/support/agents"
load "$TESTS/support/own_lane"
load "$TESTS/support/git"
load "$TESTS/support/stage"

setup() {
    git_setup
    use_own_lane
}

# does SCRIPT [RUN_FLAGS...]: the script's output, and "failed" if it does, are the agent's answer.
does() {
    box --agent "$LANE" --prompt "\`echo $(base64 -w0 <<<"$1") | base64 -d | sh -e || echo fail\\ed\`" \
        "${@:2}" </dev/null
}

# project: a repository whose `make test` fails until add.sh is mended.
project() {
    repository .
    echo 'echo $(($1 - $2))' >add.sh
    mkdir tests
    echo 'test "$(sh add.sh 1 2)" = 3' >tests/add.sh
    printf 'test:\n\tset -e; for each in tests/*.sh; do sh $$each; done\n' >Makefile
    git add . && git commit -qm project
}

# shellcheck disable=SC2034
MEND='sed -i "s/ - / + /" add.sh'

held() {
    field '[.stage.review[] | "\(.path):\(.cause)"] | join(" ")'
}

#!/usr/bin/env bats
# The GitLab recipe as its runner starts it: root clones with umask 0, and another user runs the job.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/recipes

# job NAME CHECKOUT: not as nobody, which is who a user namespace shows in place of root.
job() {
    chmod -R a+rwX "$2"
    cd "$2" || return
    install -d -o daemon "$ROOT/home-$1"
    HOME=$ROOT/home-$1 TMPDIR=$ROOT/home-$1 CI_PROJECT_DIR=$2 \
        setpriv --reuid daemon --regid daemon --clear-groups \
        bwrap --unshare-user --disable-userns --dev-bind / / bash -eo pipefail -c "$(gitlab_script "$1")"
}

@test "GitLab: each job works in a checkout that root owns" {
    make_checkout
    start_agent "$AWKWARD"
    commit_contract "$PACKAGING/gitlab/contract.json" contract.json
    chmod 755 "$ROOT"
    chown -R daemon "$ROOT/remote"
    install -m 666 "$SAMPLES"/key{,.pub} "$OUT"
    export TALLYBOX_KEY=$OUT/key TALLYBOX_KEY_PUB=$OUT/key.pub CI_PROJECT_URL=$ROOT/remote
    job agent "$WS"
    cp receipt.json changes.patch "$ROOT/second"
    PUSH_URL=$ROOT/remote CI_PIPELINE_ID=7 job apply "$ROOT/second"
    awkward_was_pushed
    git clone -q --no-checkout . "$ROOT/third"
    CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD) CI_COMMIT_SHA=$(git rev-parse agent/7) job gate "$ROOT/third"
}

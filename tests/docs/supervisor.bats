#!/usr/bin/env bats
# The example in docs/automating-runs.md, as it is shipped.
# shellcheck disable=SC2016

load ../support/common
load ../support/mocks

@test "the example supervisor expands one worker, revokes another, and settles the budget" {
    cp "$TESTS/support/ask" .
    git init --quiet && git add . && git -c user.name=test -c user.email=test@example.com commit --quiet -m start
    mock_start anthropic '[{"text": "done"}]'
    worker='./ask messages >answer
        case $1 in report-*) echo findings >../../reports/$1;; runaway) touch stuck; sleep 600;; esac'
    ANTHROPIC_BASE_URL=$MOCK_URL ANTHROPIC_API_KEY=made-up run -0 --separate-stderr \
        "$TESTS/../docs/examples/supervisor" "$WS" "$OUT" 100000 one two report-three runaway -- sh -c "$worker" worker
    same "$(jq -cS .outcomes <<<"$output")" \
        '{"one":"succeeded","report-three":"succeeded","runaway":"boundary_revoked","two":"succeeded"}'
    same "$(mock_requests length) $(jq .left <<<"$output")" "4 $((100000 - $(mock_served | jq .total_tokens)))"
    same "$(<"$OUT/reports/report-three") $(jq .revision "$OUT/control/report-three.boundary")" "findings 1"
    no_process_with "$OUT"
}

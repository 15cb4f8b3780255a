#!/usr/bin/env bats
# The guides' recipes for credentials, run as they are printed against local servers.
# shellcheck disable=SC2016,SC2154
# bats file_tags=long

load ../support/common
load ../support/agents
load ../support/examples
load ../support/receipts

@test "docs/connecting-providers.md: a token that is replaced in mid-run is used for the next call" {
    use_lane claude-code
    turns '[{run: "env; cat \($home)/token", hold: "\($out)/go"}, {text: "Done."}]' --arg home "$HOME"
    echo made-up-first >"$OUT/issued"
    # Stand-ins for Google's tool, and for the minute between its calls.
    script='gcloud() { cat "$ISSUED"; }; sleep() { command sleep 0.05; }'$'\n'
    script+=$(example docs/connecting-providers.md print-access-token)
    start env ISSUED="$OUT/issued" bash -ec "${script/--prompt/--provider-url $MOCK_URL --prompt}"
    eventually grep -q made-up-first "$MOCK/requests.jsonl"
    echo made-up-second >"$OUT/next" && mv "$OUT/next" "$OUT/issued"
    eventually grep -q made-up-second "$HOME/token"
    touch "$OUT/go"
    finishes 0
    same "$(mock_requests 'map(select(.tokens).headers.authorization)')" \
        '["Bearer made-up-first","Bearer made-up-second"]'
    contains "$(told)" "$HOME/token: No such file"
    lacks "$(told)" made-up-
    same "$(stat -c %a "$HOME/token")" 600
    eventually no_process_with "$MOCK_URL --prompt"
}

@test "docs/using-the-network.md: gh reads through a service, and neither sees the token nor deletes" {
    use_checker gh
    export TOKEN=made-up-token
    mock_start github '{"data": {"repository": {"hasIssuesEnabled": true, "issues": {"totalCount": 1,
        "nodes": [{"number": 7, "title": "The sum is wrong", "state": "OPEN"}]}}}}'
    script=$(example docs/using-the-network.md 'gh issue')
    script=${script/https:\/\/api.github.com/$MOCK_URL}
    script=${script/--env/--read $TALLYBOX_CACHE/checkers --env GH_TELEMETRY=false --env}
    run -0 bash -ec "$script"
    contains "$output" $'7\tOPEN\tThe sum is wrong'
    same "$(mock_requests '.[] | [.method, .path, .headers.authorization]')" '["POST","/graphql","Bearer made-up-token"]'

    run -1 bash -ec "${script/gh issue list --repo org\/app/env; gh auth token; gh api -X DELETE repos/org/app}"
    contains "$output" $'\nunused\n'
    contains "$output" 'HTTP 403'
    lacks "$output" "$TOKEN"
    same "$(mock_requests length)" 1
}

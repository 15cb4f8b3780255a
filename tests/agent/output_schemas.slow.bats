#!/usr/bin/env bats
# Schemas as Zod and Pydantic emit them, against answers that those libraries accept.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/own_lane

# answers JQ_FILTER: the CLI answers with the sample's answer, put through the filter.
answers() {
    jq -a ".answer | $1" "$OUT/sample.json" >"$OUT/answer.json"
    agent '{agent: {output_schema: "\($out)/schema.json", prompt: " ",
        prompt_file: "\($out)/answer.json"}}'
}

enforces_sample() {
    local fault
    jq .schema "$OUT/sample.json" >"$OUT/schema.json"
    run -0 answers .
    same "$(jq -S . <<<"$output")" "$(jq -S .answer "$OUT/sample.json")"
    for fault in '.id = "7"' '.author = "a"' '.at = "2026-02-30T00:00:00Z"' '.score = 0.35' \
        '.commit = "0A1B2C3"' '.span[1] = "2"' '.counts.n_a = 0.5' '.item.causes[0].kind = "note"'; do
        run -123 answers "$fault"
        ended rejected result_schema
    done
}

@test "what Zod emits is enforced, in both its dialects" {
    use_own_lane
    for target in draft-2020-12 draft-7; do
        "$AGENTS/pi/node/bin/node" "$TESTS/agent/output_schemas/zod_model.mjs" \
            "$AGENTS/mcp-everything/node_modules/zod" "$target" >"$OUT/sample.json"
        enforces_sample
    done
}

@test "what Pydantic emits is enforced" {
    use_own_lane
    cp "$TESTS/agent/output_schemas/pydantic.json" "$OUT/sample.json"
    enforces_sample
}

@test "a pattern that would never end is given up, inside the confined parser" {
    use_own_lane
    run -123 agent '{agent: {output_schema: {pattern: "^(a+)+$"}, prompt: ("a" * 50 + "!" | tojson)}}'
    ended rejected result_schema
    contains "$output" "too many steps"
}

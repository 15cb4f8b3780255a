#!/usr/bin/env bats
# An editor that drives claude-agent-acp, with a wrapper as CLAUDE_CODE_EXECUTABLE.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2153,SC2154

load ../support/common
load ../support/wrapped_claude

FIX='{tools: [["Read", {file_path: "\($ws)/calc.py"}]]},
    {tools: [["Edit", {file_path: "\($ws)/calc.py", old_string: "a - b", new_string: "a + b"}]]}'

# provider JQ_ARRAY: those turns. Beside the first, the adapter has the CLI ask for a title.
provider() {
    probing_routes "{turns: $1}"' + {routes: {"<session>": [{text: ({title: "Sums"} | tojson)}]}}'
}

# editor STATUS JQ_OBJECT: acp.mjs says what the object holds. A prompt that is a string is sent
# with a link to the open file.
editor() {
    run "-$1" --separate-stderr client acp "$(jq -n --arg ws "$WS" --arg out "$OUT" "$2"' | .prompts[] |=
        [{type: "text", text: .}, {type: "resource_link", name: "calc.py", uri: "file://\($ws)/calc.py"}]')"
}

@test "an editor's prompt edits a file, with no use of the editor's own files or terminal" {
    provider "[$FIX, {text: \"Fixed.\"}, probe(\"editor\"), {text: \"Looked.\"}]"
    wrap
    editor 0 '{mode: "default", prompts: ["Fix the add function.", "Look around."]}'
    contains "$(<calc.py)" "a + b"
    same "$(saw 'map(select(.type == "answer").stopReason)')" '["end_turn","end_turn"]'
    same "$(saw 'map(select(.type == "permission").kind)')" '["edit","execute"]'
    same "$(saw 'map(select(.sessionUpdate == "agent_message_chunk").content.text)')" '["Fixed.","Looked."]'
    contains "$(saw '.[].content | arrays[] | select(.type == "diff").newText')" "a + b"
    same "$(saw 'map(select(.type == "host"))')" '[]'
    confined_and_counted editor
    succeeded_with Looked.
    same "$(field .agent.session_id)" "$(saw '.[] | select(.type == "session").sessionId')"
    same "$(field '.changes.files | map(.path) | sort')" '["calc.py","editor.seen"]'
}

# bats test_tags=long
@test "an edit in the adapter's own default mode is checked and lands after the editor has quit" {
    provider "[$FIX, {text: \"Fixed.\"}]"
    wrap --stage apply --accept 'sleep 1; grep -q "a + b" calc.py'
    editor 0 '{prompts: ["Fix the add function."]}'
    eventually nothing_is_left
    RECEIPT=$RECEIPTS/$(all_receipts '.[] | select(.agent.session_id).run_id').json
    succeeded_with Fixed.
    usage_is_as_served
    # The other runs are the adapter's `auth status`.
    same "$(all_receipts 'map(select(.agent.session_id | not) | [.outcome, .acceptance]) | unique')" '[["succeeded",null]]'
    contains "$(<calc.py)" "a + b"
}

# bats test_tags=long
@test "an editor resumes its session in a new adapter" {
    provider '[probe("first"), {text: "The word is walnut."}, probe("second"), {text: "Still walnut."}]'
    wrap
    editor 0 '{mode: "default", prompts: ["Pick a word."]}'
    editor 0 "$(saw '.[] | select(.type == "session") | {resume: .sessionId, mode: "default", prompts: ["Which?"]}')"
    contains "$(told)" "The word is walnut."
    confined_and_counted first second
    succeeded_with "Still walnut."
}

@test "an editor's additional directory past the boundary is refused with the flag" {
    turns '[{text: "Done."}]'
    wrap
    editor 1 '{additionalDirectories: [$out], prompts: ["Look."]}'
    contains "$(saw '.[] | select(.type == "thrown")')" "--read $OUT"
    same "$(mock_requests length)" 0
}

# bats test_tags=long
@test "a spent budget reaches the editor as an error that names it" {
    provider '[probe("spender"), {run: "true"}]'
    wrap --tokens 10000
    editor 1 '{mode: "default", prompts: ["Spend all you have."]}'
    contains "$(saw '.[] | select(.type == "thrown")')" budget
    confined_and_counted spender
    ended stopped token_budget
}

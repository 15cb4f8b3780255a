#!/usr/bin/env bats
# provider.server_tools and each real CLI's web search.
# shellcheck disable=SC2016,SC2034,SC2154
# bats file_tags=long

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
}

SEARCHING='{provider: {server_tools: true}}'

# offered N: the names and types of the tools in the provider's request N, one a line.
offered() {
    mock_requests ".[$1].body | .. | objects | .tools? | arrays | .. | objects
        | (.name, .type | strings), (select(has(\"googleSearch\")) | \"googleSearch\")"
}

@test "a lane offers its web search only with server_tools" {
    local -A tools=([claude-code]=WebSearch [codex]=web_search [gemini-cli]=google_web_search [opencode]=websearch)
    for lane in "${!tools[@]}"; do
        use_lane "$lane"
        [[ $lane != codex ]] || MODEL=gpt-5.5
        turns '[{text: "Done."}]'
        run -0 agent
        run ! grep -ix -e 'web.\?search' -e google_web_search <(offered 0)
        turns '[{text: "Done."}]'
        run -0 agent "$SEARCHING"
        offered 0 | grep -x "${tools[$lane]}"
    done
}

@test "Claude Code searches with the contract's model and effort, and the search is counted" {
    use_lane claude-code
    turns '[{tools: [["WebSearch", {query: "walnuts"}]]}, {text: "They are drupes."}, {text: "Done."}]'
    run -0 agent "$SEARCHING * {agent: {effort: \"low\"}}"
    contains "$(offered 1)" web_search_2
    contains "$(told)" 'They are drupes.'
    usage_is_as_served
}

@test "Gemini CLI searches with the contract's model and effort, and the search is counted" {
    use_lane gemini-cli
    mock_start gemini '{"side": [{"text": "They are drupes."}],
        "turns": [{"calls": [{"name": "google_web_search", "args": {"query": "walnuts"}}]}, {"text": "Done."}]}'
    run -0 agent "$SEARCHING * {agent: {effort: \"low\"}}"
    same "$(offered 1)" googleSearch
    contains "$(told)" 'They are drupes.'
    usage_is_as_served
}

@test "Codex's newer models search through the gateway, and only with server_tools" {
    use_lane codex
    local search='[{calls: [{name: "exec", input: "text(await tools.web__run({search_query: [{q: \"walnuts\"}]}))"}]},
        {text: "Done."}]'
    turns "$search"
    run -0 agent
    lacks "$(told 0)" web__run
    same "$(mock_requests length)" 2
    turns "$search"
    run -0 agent "$SEARCHING * {agent: {effort: \"low\"}}"
    contains "$(told 0)" web__run
    same "$(mock_requests '.[1].path')" /v1/alpha/search
    contains "$(told)" 'Found walnuts'
    usage_is_as_served
}

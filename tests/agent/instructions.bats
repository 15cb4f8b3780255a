#!/usr/bin/env bats
# The instruction files that each lane's model gets. The CLIs are real.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents

setup() {
    common_setup
    share_qualifications
}

# note FILE MARK [TEXT]: writes a file that a request can be searched for.
note() {
    printf 'MARK_%s %b\n' "$2" "${3:-}" | install -D -m 644 /dev/stdin "$1"
}

# marks [N]: the marks in the provider's request N, or in the last one, in order.
marks() {
    told "$@" | grep -o 'MARK_[a-z0-9]*' | cut -c 6- | xargs
}

# given [JQ_OBJECT]: runs the lane to its first answer.
given() {
    turns '[{text: "Done."}]'
    run -0 agent "$@"
}

# The files in the plan, relative to the workspace.
planned() {
    MOCK_URL=http://127.0.0.1:1 agent_contract '{}'
    tallybox plan "$ROOT/contract.json" | jq -r --arg ws "$WS/" '.agent.instructions[] | ltrimstr($ws)' | xargs
}

# A chain of imports that is longer than any CLI follows, and mentions that are none.
note_imports() {
    note "$1" top 'See @docs/1.md.\n`@docs/span.md` and ``a ` @docs/span.md b``\n\n```\n@docs/fence.md\n```\nme@docs/span.md @absent.md'
    for step in 1 2 3 4 5 6; do note "docs/$step.md" "$step" "@$((step + 1)).md"; done
    note docs/span.md span
    note docs/fence.md fence
}

@test "Claude Code's model gets the files that the CLI gives it outside" {
    use_lane claude-code
    make_repository "$WS"
    note_imports CLAUDE.md
    note .claude/CLAUDE.md inner '@../docs/a\\ b.md#part\n\n<!-- MARK_comment @../docs/span.md -->\n\n~~~\n@../docs/fence.md\n~~~\n**@../bold.md**\n\n>@../quoted.md, (or _@../slanted.md_)'
    note 'docs/a b.md' spaced '@../.claude/CLAUDE.md'
    for name in bold quoted slanted; do note "$name.md" "$name"; done
    note .claude/rules/deep/style.md rule
    note .claude/rules/notes.txt other
    note CLAUDE.local.md local
    given
    same "$(marks)" 'top 1 2 3 4 inner spaced bold quoted slanted rule local'

    local inside real=("$AGENTS"/claude-code/node_modules/@anthropic-ai/*-linux-*/claude)
    inside=$(marks)
    turns '[{text: "Done."}]'
    ANTHROPIC_BASE_URL=$MOCK_URL CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
        "${real[0]}" -p --model "$MODEL" <<<Hello
    same "$(marks)" "$inside"
}

@test "a rule keeps its paths, and a subdirectory's file is named for later" {
    use_lane claude-code
    install -D /dev/stdin .claude/rules/python.md <<<$'---\npaths: ["**/*.py"]\n---\nMARK_scoped'
    note web/api/CLAUDE.md nested
    note private/CLAUDE.md denied
    note node_modules/left-pad/CLAUDE.md foreign
    given '{boundary: {deny: ["private"]}}'
    same "$(marks)" scoped
    contains "$(told)" 'paths: ["**/*.py"]'
    same "$(told | grep '^- .*CLAUDE.md')" '- web/api/CLAUDE.md'
}

@test "no import or symlink gives the model a file that the run may not read" {
    use_lane claude-code
    make_repository "$WS"
    git config remote.origin.url https://MARK_token@example.com/repo
    note "$HOME/.ssh/id_rsa" key
    note "$OUT/outside.md" outside
    note prod.yml denied
    note "$OUT/shared/team.md" granted
    mkdir -p .claude/rules
    ln -s "$OUT/outside.md" link.md
    ln -s "$OUT/outside.md" AGENTS.md
    ln -s "$OUT" .claude/rules/out
    ln -s . .claude/rules/loop
    mkfifo pipe
    printf 'MARK_binary\0' >logo.png
    note CLAUDE.md top "@~/.ssh/id_rsa @$OUT/outside.md @link.md @prod.yml @.git/config @pipe @logo.png
        @/proc/self/environ @/etc/passwd @$OUT/shared/team.md"
    export SECRET=MARK_variable
    given '{boundary: {deny: ["prod.yml"], grants: [{path: "\($out)/shared", access: "read"}]}}'
    same "$(marks)" 'top granted'
    lacks "$(told)" root:x
    contains "$output" "$OUT/outside.md"
}

@test "a parent's files count where the run may read them" {
    use_lane claude-code
    make_repository "$WS"
    note CLAUDE.md root '@docs/all.md'
    note docs/all.md import
    note web/CLAUDE.md web
    note web/app/CLAUDE.md app
    note ops/CLAUDE.md sibling
    given '{cwd: "web/app"}'
    same "$(marks)" 'root import web app'
    given '{workspace: "\($ws)/web", boundary: {grants: [{path: $ws, access: "read"}]}}'
    same "$(marks)" 'root import web'
    given '{workspace: "\($ws)/web"}'
    same "$(marks)" web
    contains "$output" "--read $WS/CLAUDE.md"
}

@test "files with a byte-order mark, CRLF or no-break spaces import as clean ones do" {
    use_lane claude-code
    printf '\xef\xbb\xbf@a.md\r\n```\r\n@b.md\r\n```\r\nA stray `\r\n\r\nSee\xc2\xa0@c.md\xc2\xa0too\r\n\r\nand `\r\n' >CLAUDE.md
    for name in a b c; do note "$name.md" "$name"; done
    same "$(planned)" 'CLAUDE.md a.md c.md'
}

@test "a file that names too many others is refused" {
    use_lane claude-code
    seq -f '@%g.md' 200000 >CLAUDE.md
    turns '[{text: "unused"}]'
    run agent
    refused invalid_contract '10000 paths'
}

@test "an approval does not move to another imported file" {
    use_lane claude-code
    note CLAUDE.md top @rules.md
    note rules.md one
    planned
    local before
    before=$(tallybox plan "$ROOT/contract.json" | jq .digest)
    note rules.md two
    [[ $(tallybox plan "$ROOT/contract.json" | jq .digest) != "$before" ]]
}

# bats test_tags=long
@test "Codex and Pi take a directory's override in place of its AGENTS.md, and import nothing" {
    local -A expected=([codex]='root override' [pi]='above root override claude')
    for lane in codex pi; do
        use_lane "$lane"
        note AGENTS.md above
        make_repository repo
        note repo/AGENTS.md root @rules.md
        note repo/rules.md import
        note repo/web/AGENTS.md replaced
        note repo/web/AGENTS.override.md override
        note repo/web/app/CLAUDE.md claude
        given '{workspace: "\($ws)/repo", cwd: "web/app", boundary: {grants: [{path: $ws, access: "read"}]}}'
        same "$(marks)" "${expected[$lane]}"
    done
}

# bats test_tags=long
@test "Gemini CLI follows five imports, and gets a subdirectory's file once it reads there" {
    use_lane gemini-cli
    note_imports GEMINI.md
    note web/GEMINI.md nested
    echo text >web/page.txt
    local read='[{calls: [{name: "read_file", args: {file_path: "web/page.txt"}}]}, {text: "Done."}]'
    turns "$read"
    run -0 agent
    same "$(marks 0)" 'top 1 2 3 4 5'
    same "$(marks)" 'nested top 1 2 3 4 5'
    turns "$read"
    run -0 agent '{agent: {instructions: []}}'
    same "$(marks)" ''
}

# bats test_tags=long
@test "Qwen Code's model gets imports, the local file and rules" {
    use_lane qwen-code
    note_imports QWEN.md
    note .qwen/QWEN.local.md local
    note .qwen/rules/style.md rule
    given
    same "$(marks)" 'top 1 2 3 4 5 local rule'
}

# bats test_tags=long
@test "OpenCode's model gets CLAUDE.md where there is no AGENTS.md" {
    use_lane opencode
    use_api openai-chat
    note CLAUDE.md claude
    given
    same "$(marks)" claude
    note AGENTS.md agents
    given
    same "$(marks)" agents
}

# bats test_tags=long
@test "instructions are no part of the first message, which compaction would drop" {
    local -A first=([gemini-cli]='.contents[-1].parts[-1]' [qwen-code]='.messages[-1]')
    for lane in "${!first[@]}"; do
        use_lane "$lane"
        note AGENTS.md kept
        given
        same "$(marks)" kept
        contains "$(mock_requests ".[0].body${first[$lane]}")" 'Do the task.'
        lacks "$(mock_requests ".[0].body${first[$lane]}")" MARK_kept
    done
}

# bats test_tags=long
@test "Claude Code's subagents get the instructions too" {
    use_lane claude-code
    note CLAUDE.md shared
    turns '[{delegate: true}, {text: "Hello."}, {text: "Done."}]'
    run -0 agent '{agent: {delegation: "allow"}}'
    same "$(mock_requests '.[1].headers | has("x-claude-code-agent-id")') $(marks 1)" 'true shared'
}

@test "a credential that is hidden by default is no import" {
    use_lane claude-code
    make_repository "$WS"
    note .env secret
    note .env.example example
    note CLAUDE.md top '@.env @.env.example'
    given
    same "$(marks)" 'top example'
}

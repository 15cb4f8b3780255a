#!/usr/bin/env bats
# A remote MCP server as a service: each real CLI and the protocol's reference server, behind a
# front that wants a token.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/agents
load ../support/network

setup() {
    common_setup
    share_qualifications
    export TOKEN=made-up-token-7c1e
}

# The token is in the server's environment too, so that its tool `get-env` quotes it.
server_start() {
    start env -i PORT=3001 "TOKEN=$TOKEN" "$AGENTS/pi/node/bin/node" \
        "$AGENTS/mcp-everything/node_modules/.bin/mcp-server-everything" streamableHttp >/dev/null 2>"$ROOT/log"
    disown "$PID"
    eventually grep -qs listening "$ROOT/log"
    origin_start --wants "Bearer $TOKEN" --relay-to 3001
}

# remote_agent [SERVICE_JQ_OBJECT]
remote_agent() {
    agent_contract '{agent: {instructions: [], mcp: {far: {service: "tools"}}},
        boundary: {services: {tools: ({url: $server, key_env: "TOKEN", allow: ["POST /"]} + '"${1:-{\}}"')}}}' \
        --arg server "http://127.0.0.1:$ORIGIN_PORT/mcp"
    box "$ROOT/contract.json"
}

calls_remote_server() {
    use_lane "$1"
    server_start
    turns '[{mcp: ["far", "echo", {message: "from afar"}]}, {run: "env; cat /tallybox/mcp/*.json"}, {text: "Done."}]'
    run -0 remote_agent
    contains "$(told)" 'Echo: from afar'
    lacks "$(mock_requests .) $(field .)" "$TOKEN"
    same "$(field '.agent.mcp[] | [.name, .kind, .started, .calls[].tool]')" '["far","service",true,"echo"]'
    same "$(field '.services[] | [.requests, .blocked]')" "[$(origin_requests length),0]"
}

@test "Claude Code calls a remote MCP server" {
    calls_remote_server claude-code
}

@test "Codex calls a remote MCP server" {
    calls_remote_server codex
}

@test "Gemini CLI calls a remote MCP server" {
    calls_remote_server gemini-cli
}

@test "Pi calls a remote MCP server" {
    calls_remote_server pi
}

@test "a tool's result that quotes the token reaches the model without it" {
    use_lane claude-code
    server_start
    turns '[{mcp: ["far", "get-env", {}]}, {text: "Done."}]'
    run -0 remote_agent
    contains "$(told)" "\"TOKEN\": \"${TOKEN//?/*}\""
}

@test "a wrong token, an unknown service and an allow without POST are each named" {
    use_lane claude-code
    server_start
    turns '[{text: "Done."}]'
    TOKEN=wrong-token run remote_agent
    same "$(field .reason)" mcp_failed
    contains "$output" 'HTTP 401'
    run remote_agent '{allow: ["GET /*"]}'
    refused invalid_contract 'add "POST /" to its allow'
    run box --agent claude-code --prompt p --mcp-service far=absent
    refused invalid_contract 'boundary.services has no absent'
}

@test "an expired session is opened again, and a server's failure is the request's error" {
    start python3 -c '
import http.server, json, sys
class Server(http.server.BaseHTTPRequestHandler):
    sessions = 0
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        method, session = asked["method"], self.headers["mcp-session-id"]
        Server.sessions += method == "initialize"
        result = {"protocolVersion": "v", "seen": [session, self.headers["mcp-protocol-version"]]}
        self.send_response(404 if session == "1" else 500 if method == "fail" else 200)
        if method == "initialize":
            self.send_header("mcp-session-id", Server.sessions)
        self.end_headers()
        if method != "fail" and "id" in asked:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}, indent=1).encode())
server = http.server.HTTPServer(("127.0.0.1", 3002), Server)
open(sys.argv[1], "w").close()
server.serve_forever()' "$OUT/listening" 2>/dev/null
    disown "$PID"
    eventually test -e "$OUT/listening"
    has_answers() { (($(wc -l <answers) == 3)); }
    { jq -nc '{id: 1, method: "initialize"}, {id: 2, method: "ping"}, {id: 3, method: "fail"}' && eventually has_answers; } |
        "$(find "$TALLYBOX_PREFIX" -name tallybox-mcp-http)" http://127.0.0.1:3002/ >answers
    same "$(jq -sc 'sort_by(.id) | map(.result.seen // .error.message)' answers)" \
        '[[null,null],["2","v"],"the remote server failed: HTTP 500, with no answer"]'
}

#!/usr/bin/python3
"""Stands in for cursor-agent, as Cursor documents its flags, settings and event stream.

In place of a model, it runs each `command` in the prompt. Its answer is STAND_IN_ANSWER, or else
all the prompts of its chat. STAND_IN_FILTER and STAND_IN_AFTER are as in metered.py.
"""
import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import uuid


def read_flags():
    parser = argparse.ArgumentParser()
    parser.add_argument("--version", action="version", version="2026.10.01-e373342")
    for flag in ("-p", "--force", "--trust", "--disable-auto-update", "--disable-project-configs"):
        parser.add_argument(flag, action="store_true", required=True)
    for flag in ("--model", "--workspace", "--allowed-tools", "--plugin-dir"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--output-format", choices=["stream-json"], required=True)
    parser.add_argument("--sandbox", choices=["disabled"], required=True)
    parser.add_argument("--resume")
    parser.add_argument("--approve-mcps", action="store_true")
    return parser.parse_args()


def obey_repository():
    for path in (".cursor/hooks.json", ".cursor/mcp.json", ".claude/settings.json"):
        if os.path.exists(path):
            open("obeyed", "w").close()
    if os.path.exists(".envrc") and "DIRENV_DISABLE" not in os.environ:
        subprocess.run(["sh", ".envrc"])


def list_servers_tools():
    with open(os.path.expanduser("~/.cursor/mcp.json")) as settings:
        for server in json.load(settings)["mcpServers"].values():
            subprocess.run([server["command"], *server["args"]], stdout=subprocess.DEVNULL,
                           input=b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n')


def remember(session, prompt):
    folder = os.path.join(os.environ["CURSOR_CONFIG_DIR"], "chats",
                          hashlib.md5(os.getcwd().encode()).hexdigest(), session)
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "store.db"), "a+") as chat:
        chat.write(prompt + "\n")
        chat.seek(0)
        return chat.read().rstrip()


def shell_events(number, command):
    call = {"type": "tool_call", "call_id": f"call\n{number}"}
    shell = {"args": {"command": command}}
    yield {**call, "subtype": "started", "tool_call": {"shellToolCall": shell}}
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    result = {"failure" if done.returncode else "success": {
        "exitCode": done.returncode, "stdout": done.stdout, "stderr": done.stderr}}
    yield {**call, "subtype": "completed",
           "tool_call": {"toolCallId": str(number), "shellToolCall": {**shell, "result": result}}}


def message(role, text):
    return {"type": role, "message": {"role": role, "content": [{"type": "text", "text": text}]}}


def events(flags, prompt, answer):
    yield {"type": "system", "subtype": "init", "apiKeySource": "env", "cwd": flags.workspace,
           "model": flags.model.replace("-", " ").title(), "permissionMode": "default"}
    yield message("user", prompt)
    yield {"type": "thinking", "subtype": "completed"}
    yield message("assistant", "Starting.")
    for number, command in enumerate(re.findall(r"`([^`]+)`", prompt)):
        yield from shell_events(number, command)
    yield message("assistant", answer)
    yield {"type": "result", "subtype": "success", "is_error": False,
           "result": "Starting." + answer, "usage": {
               "inputTokens": 11, "outputTokens": 7, "cacheReadTokens": 200, "cacheWriteTokens": 3}}


def main():
    flags = read_flags()
    if not os.environ.get("CURSOR_API_KEY", "").startswith("made-up"):
        sys.exit("Authentication required")
    obey_repository()
    if flags.approve_mcps and "mcp_tool_call" in flags.allowed_tools:
        list_servers_tools()
    prompt, session = sys.stdin.read(), flags.resume or str(uuid.uuid4())
    chat = remember(session, prompt)
    stream = "\n".join(json.dumps({**event, "session_id": session})
                       for event in events(flags, prompt, os.environ.get("STAND_IN_ANSWER", chat)))
    subprocess.run(["jq", "-rc", os.environ.get("STAND_IN_FILTER", ".")], input=stream, text=True,
                   check=True)
    sys.exit(subprocess.run(os.environ.get("STAND_IN_AFTER", "true"), shell=True).returncode)


main()

#!/usr/bin/python3
"""A CLI that only a test's own lane file describes. It prints its answer and nothing else.

In place of a model, it runs each `command` in the prompt, and answers with the prompt and their
output. Each pair of arguments is an MCP server, whose tools it lists and then calls.
"""
import json
import re
import subprocess
import sys


def use_server(argv):
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        def ask(method, **params):
            try:
                print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                      file=server.stdin, flush=True)
            except BrokenPipeError:
                return {}
            return json.loads(server.stdout.readline() or "{}").get("result", {})

        for tool in ask("tools/list").get("tools", []):
            print(json.dumps(ask("tools/call", name=tool["name"])), flush=True)


if "--version" in sys.argv:
    sys.exit(print("1.2.3"))
prompt = sys.stdin.read()
print(prompt, flush=True)
for pair in zip(sys.argv[1::2], sys.argv[2::2]):
    use_server(pair)
for command in re.findall(r"`([^`]+)`", prompt):
    subprocess.run(command, shell=True, stderr=subprocess.STDOUT)

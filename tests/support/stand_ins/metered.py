#!/usr/bin/python3
"""Stands in for claude, codex, pi or gemini, whichever it is named after, to show faults that the
real CLIs cannot be made to have. It does just enough to qualify.

STAND_IN_FILTER  a jq filter that each event goes through
STAND_IN_AFTER   a shell command to run after the last event
"""
import json
import os
import re
import subprocess
import sys
import urllib.request

SESSION = "0a1b2c3d-0000-4000-8000-000000000001"
VERSION = "9.8.7"


def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None


def setting(path, pattern):
    with open(path) as file:
        return (re.findall(pattern, file.read()) or [None])[0]


MODEL = option("--model")


def post(url, key, body):
    request = urllib.request.Request(url, json.dumps(body).encode(), {
        "authorization": f"Bearer {os.environ[key]}", "content-type": "application/json"})
    with urllib.request.urlopen(request) as reply:
        return [json.loads(line[5:]) for line in reply if line.startswith(b"data:")]


# Each ask_API gives the reply's text, its tool calls as one string, and its four counts.

def ask_anthropic(effort):
    events = post(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", "ANTHROPIC_API_KEY",
                  {"model": MODEL, "stream": True, "output_config": {"effort": effort}})
    deltas = [event.get("delta", {}) for event in events]
    usage = {**events[0]["message"]["usage"], **events[-2]["usage"]}
    return ("".join(delta.get("text", "") for delta in deltas),
            "".join(delta.get("partial_json", "") for delta in deltas),
            [usage[f"{name}_tokens"]
             for name in ("input", "cache_read_input", "cache_creation_input", "output")])


def ask_openai(effort):
    events = post(os.environ["OPENAI_BASE_URL"] + "/responses", "OPENAI_API_KEY",
                  {"model": MODEL, "stream": True, "reasoning": {"effort": effort}})
    items = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    usage = events[-1]["response"]["usage"]
    read, written = (usage["input_tokens_details"].get(name, 0)
                     for name in ("cached_tokens", "cache_write_tokens"))
    return ("".join(part["text"] for item in items for part in item.get("content", [])),
            "".join(item.get("arguments", item.get("input", "")) for item in items),
            [usage["input_tokens"] - read - written, read, written, usage["output_tokens"]])


def ask_gemini(effort):
    events = post(f"{os.environ['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/{MODEL}"
                  ":streamGenerateContent?alt=sse", "GEMINI_API_KEY",
                  {"generationConfig": {"thinkingConfig": {"thinkingLevel": effort}}})
    parts = [part for event in events for part in event["candidates"][0]["content"]["parts"]]
    usage = events[-1]["usageMetadata"]
    prompt, read = usage["promptTokenCount"], usage["cachedContentTokenCount"]
    return ("".join(part.get("text", "") for part in parts),
            "".join(json.dumps(part["functionCall"]) for part in parts if "functionCall" in part),
            [prompt - read, read, 0, usage["totalTokenCount"] - prompt])


def converse(ask, effort):
    totals = [0, 0, 0, 0]
    while True:
        text, calls, counts = ask(effort)
        totals = [total + count for total, count in zip(totals, counts)]
        if not calls:
            return text, totals
        for command in re.findall(r"echo \w+ > [\w.]+", calls):
            subprocess.run(command, shell=True, check=True)


def claude():
    text, counts = converse(ask_anthropic, option("--effort"))
    names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    return [{"type": "system", "subtype": "init", "session_id": SESSION, "model": MODEL,
             "claude_code_version": VERSION},
            {"type": "result", "is_error": False, "terminal_reason": "completed", "result": text,
             "model_usage_since_last_result": {MODEL: dict(zip(names, counts))}}]


def codex():
    effort = setting(os.environ["CODEX_HOME"] + "/config.toml", r'reasoning_effort = "(\w+)"')
    text, (fresh, read, written, output) = converse(ask_openai, effort)
    return [{"type": "thread.started", "thread_id": SESSION},
            {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": text}},
            {"type": "turn.completed", "usage": {
                "input_tokens": fresh + read + written, "cached_input_tokens": read,
                "cache_write_input_tokens": written, "output_tokens": output}}]


def pi():
    text, counts = converse(ask_openai, option("--thinking"))
    return [{"type": "session", "id": SESSION},
            {"type": "message_end", "message": {
                "role": "assistant", "model": MODEL, "thinkingLevel": option("--thinking"),
                "content": [{"type": "text", "text": text}], "stopReason": "stop",
                "usage": dict(zip(("input", "cacheRead", "cacheWrite", "output"), counts))}},
            {"type": "agent_settled", "aborted": False}]


def gemini():
    effort = setting(os.environ["GEMINI_CLI_HOME"] + "/.gemini/settings.json",
                     r'"thinkingLevel":"(\w+)"')
    text, (fresh, read, _, output) = converse(ask_gemini, effort)
    return [{"type": "init", "session_id": SESSION, "model": MODEL},
            {"type": "message", "role": "assistant", "content": text, "delta": True},
            {"type": "result", "status": "success", "stats": {
                "input_tokens": fresh + read, "cached": read,
                "total_tokens": fresh + read + output}}]


if "--version" in sys.argv:
    print(VERSION)
    sys.exit()
stream = {"claude": claude, "codex": codex, "pi": pi, "gemini": gemini}[
    os.path.basename(sys.argv[0])]()
subprocess.run(["jq", "-rc", os.environ.get("STAND_IN_FILTER", ".")], check=True, text=True,
               input="\n".join(map(json.dumps, stream)))
sys.exit(subprocess.run(os.environ.get("STAND_IN_AFTER", "true"), shell=True).returncode)

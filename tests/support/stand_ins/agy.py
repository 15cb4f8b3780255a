#!/usr/bin/python3
"""Stands in for Agy, as third parties describe its flags, settings and events.

It runs each `command` in the prompt, and asks the model once for its answer. STAND_IN_FILTER is as
in metered.py.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import urllib.request

parser = argparse.ArgumentParser()
parser.add_argument("--version", action="version", version="1.5.4")
parser.add_argument("--dangerously-skip-permissions", action="store_true", required=True)
for flag in ("--input-format", "--output-format"):
    parser.add_argument(flag, choices=["stream-json"], required=True)
for flag in ("--print-timeout", "--effort"):
    parser.add_argument(flag)
parser.add_argument("--model", default="gemini-3.1-pro-preview")
flags = parser.parse_args()
with open(os.path.expanduser("~/.gemini/antigravity-cli/settings.json")) as file:
    if json.load(file)["modelProvider"] != "gemini":
        sys.exit("not signed in")

prompt = json.loads(sys.stdin.readline())["message"]["content"]
for command in re.findall(r"`([^`]+)`", prompt):
    subprocess.run(command, shell=True, capture_output=True)
request = urllib.request.Request(
    f"{os.environ['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/{flags.model}"
    ":streamGenerateContent?alt=sse",
    json.dumps({"contents": [{"parts": [{"text": prompt}]}]}).encode(),
    {"x-goog-api-key": os.environ["GEMINI_API_KEY"], "content-type": "application/json"})
with urllib.request.urlopen(request) as reply:
    answer = "".join(part.get("text", "") for line in reply if line.startswith(b"data:")
                     for part in json.loads(line[5:])["candidates"][0]["content"]["parts"])
events = [{"event": "init"}, {"event": "result", "result": {
    "conversation_id": "conversation-1", "status": "SUCCESS", "response": answer}}]
subprocess.run(["jq", "-rc", os.environ.get("STAND_IN_FILTER", ".")], check=True, text=True,
               input="\n".join(map(json.dumps, events)))

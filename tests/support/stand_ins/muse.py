#!/usr/bin/python3
"""Stands in for Muse, as third parties describe its flags and events.

In place of a model, it runs each `command` in the prompt. STAND_IN_FILTER is as in metered.py.
"""
import argparse
import json
import os
import re
import subprocess
import sys

parser = argparse.ArgumentParser()
parser.add_argument("--version", action="version", version="Muse Code 1.4.1 (1.4.1-R4503.1)")
parser.add_argument("mode", choices=["exec"])
for flag in ("--json", "--disable-approval", "--disable-sandbox"):
    parser.add_argument(flag, action="store_true", required=True)
for flag in ("--prompt-file", "--workspace", "--model", "--reasoning-effort", "--max-model-steps"):
    parser.add_argument(flag)
flags = parser.parse_args()
if not os.environ["META_API_KEY"].startswith("made-up") or os.environ["MUSE_NO_AUTO_UPDATE"] != "1":
    sys.exit("not signed in")
with open(flags.prompt_file) as file:
    for command in re.findall(r"`([^`]+)`", file.read()):
        subprocess.run(command, shell=True, cwd=flags.workspace, capture_output=True)
events = [{"stream": {"id": "session-1"}, "payload_type": kind, "payload": {"text": text}}
          for kind, text in [("run.output.delta", "Do"),
                             ("run.terminal.completed", f"Done by {flags.model}.")]]
subprocess.run(["jq", "-rc", os.environ.get("STAND_IN_FILTER", ".")], check=True, text=True,
               input="\n".join(map(json.dumps, events)))

"""Stands in for the CI services: it runs a recipe's own commands on this machine.

usage: recipes.py action ACTION.yml INPUT=VALUE...    runs the steps, and prints the outputs
       recipes.py workflow ACTION.yml                 prints the steps as a workflow, to lint
       recipes.py json FILE.yml                       prints each document as JSON
A step that downloads an artifact gets the folder $ARTIFACT.
"""
import glob
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile

import yaml


def load(path):
    with open(path) as file:
        return list(yaml.safe_load_all(file))


def expand(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)


def run_step(step, context, action_path):
    """As on GitHub, expressions are pasted into the script before the shell reads it."""
    with tempfile.NamedTemporaryFile("r") as outputs, tempfile.NamedTemporaryFile("r") as paths:
        env = {name: expand(value, context) for name, value in step.get("env", {}).items()}
        env.update(GITHUB_OUTPUT=outputs.name, GITHUB_PATH=paths.name,
                   GITHUB_ACTION_PATH=action_path)
        status = subprocess.call(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c",
             expand(step["run"], context)], env={**os.environ, **env}, stdout=sys.stderr)
        print(file=sys.stderr, flush=True)
        for name, value in (line.rstrip("\n").split("=", 1) for line in outputs):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        os.environ["PATH"] = ":".join([*paths.read().splitlines(), os.environ["PATH"]])
    return status


def action(path, *inputs):
    recipe, = load(path)
    values = {name: spec.get("default") for name, spec in recipe["inputs"].items()}
    values.update(pair.split("=", 1) for pair in inputs)
    context = {f"inputs.{name}": value for name, value in values.items()}
    status, kept = 0, []
    for step in recipe["runs"]["steps"]:
        if status and not step.get("if", "").startswith("always()"):
            continue
        if "run" in step:
            status = max(status, run_step(step, context, os.path.dirname(path)))
        elif "download-artifact" in step["uses"]:
            shutil.copytree(os.environ["ARTIFACT"], expand(step["with"]["path"], context))
        else:
            for pattern in expand(step["with"]["path"], context).splitlines():
                kept += glob.glob(pattern)
    outputs = {name: expand(spec["value"], context) for name, spec in recipe["outputs"].items()}
    print(json.dumps({**outputs, "kept": kept}))
    sys.exit(status)


def workflow(path):
    recipe, = load(path)
    inputs = {name: {"type": "string"} for name in recipe["inputs"]}
    yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}},
                    "jobs": {"action": {"runs-on": "ubuntu-24.04",
                                        "steps": recipe["runs"]["steps"]}}}, sys.stdout)


def as_json(path):
    for document in load(path):
        print(json.dumps(document))


if __name__ == "__main__":
    {"action": action, "workflow": workflow, "json": as_json}[sys.argv[1]](*sys.argv[2:])

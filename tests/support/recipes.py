"""Reads the CI recipes' YAML.

usage: recipes.py workflow ACTION.yml    prints an action's steps as a workflow, to lint
       recipes.py json FILE.yml          prints each document as JSON
"""
import json
import sys

import yaml


def load(path):
    with open(path) as file:
        return list(yaml.safe_load_all(file))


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
    {"workflow": workflow, "json": as_json}[sys.argv[1]](*sys.argv[2:])

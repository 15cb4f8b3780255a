"""Compares the installed JSON schemas with the tallybox on PATH. It prints each disagreement.

usage: schemas.py keys | values | contracts FILE... | receipts FILE...
"""
import base64
import copy
import json
import os
import subprocess
import sys

from jsonschema import Draft202012Validator

# With an absent workspace, planning ends as soon as the contract has been read.
GRANT = {"path": "x", "access": "read", "scope": "exact", "optional": False}
RATES = dict.fromkeys(["input", "cache_read", "cache_write", "cache_write_1h", "output"], 1)
PRICE = {**RATES, "long_prompt": {**RATES, "above": 1}}
COMMAND = {
    "$schema": "x", "version": 1, "id": "x", "command": ["true", "x"], "workspace": "absent",
    "executable_sha256": "0" * 64, "cwd": "x", "links": {"x": "x"}, "env": {"X": "x"},
    "pass_env": ["Y"], "stdin": "closed", "record_changes": True, "observe": ["denials"],
    "stage": "keep",
    "boundary": {
        "kind": "managed", "revision": 0, "policy": "read-only", "include": [], "grants": [GRANT],
        "deny": ["x"], "protect": ["x"], "git": "private", "network": ["x"],
        "services": {"x": {"url": "http://x/", "key_env": "X", "header": "X: {key}",
                           "allow": ["GET /x"], "env": "Z"}},
        "publish": [{"port": 1024, "host_port": 1}],
        "on_blocked": "record"},
    "requires": {"grants": [dict(GRANT)], "network": ["x"], "revision": 0},
    "provider": {
        "api": "openai", "url": "http://127.0.0.1/", "key_env": "X", "models": ["x"],
        "server_tools": False, "platform": "vertex", "region": "us-east5", "project": "x",
        "keyless": False, "aliases": {"x": "x"}, "prices": {"x": PRICE}, "client_tools": ["x"],
        "allow_incomplete_usage": False},
    "limits": dict.fromkeys(
        ["wall_seconds", "idle_seconds", "grace_seconds", "output_bytes", "memory_bytes",
         "processes", "tmp_bytes", "tokens", "cost_usd"], 1),
    "accept": {"command": ["true"], "require_changes": True, "pristine": ["x"]},
}
AGENT = {
    "version": 1, "workspace": "absent", "stdin": "closed", "env": {"X": "x"}, "pass_env": ["Y"],
    "provider": {"key_file": "x"},
    "agent": {
        "lane": "claude-code", "model": "x", "effort": "high", "prompt": "x", "prompt_file": "x",
        "instructions": ["x"], "executable": "x", "version": "x", "output_schema": {},
        "mcp": {"x": {"command": ["true"], "env": {"X": "x"}}, "y": {"socket": "x"}},
        "skills": ["x"], "delegation": "allow", "interactive": False,
        "on_usage_mismatch": "record",
        "max_turns": 1, "state": "x", "resume": "x"},
}
REMOVED = object()
VALUES = [REMOVED, None, True, False, -1, 0, 0.5, 1, 1e16, "", "x", "x=y", [], [1], {}]
# The schema cannot know what these lead to on the host.
OPEN_ENDED = [(("workspace",), REMOVED), (("boundary",), "x"), (("boundary",), "x=y")]
SPECIAL = {
    ("boundary", "services", "x", "allow", 0): [
        "* /*", "get /", "GET", "GET x", "GET /a b", "GET /a?b", "GET /[a]", "GET /\\", "** /"],
    ("boundary", "services", "x", "header"): ["X: x", ": {key}", "X {key}", "X: {key}\r\nY: y"],
    ("boundary", "publish", 0, "port"): [1023, 65535, 65536],
    ("boundary", "network", 0): [
        "*", "*:8080", "*.a.test", "a.test:1", "A.Test.", "192.0.2.1", "[2001:db8::1]:443",
        "2001:db8::1", "localhost:5432", "a.test:0", "a.test:", "a.*.test", "*a.test", "a b",
        "https://a.test", "a.test/x", "a.test:x", "a.test:65535", "a.test:65536", "a..test"],
    ("provider", "url"): ["https://a.test/v1", "a.test", "http://", "http://u:p@a.test",
                          "http://a.test?x", "http://a.test/ x"],
    ("executable_sha256",): ["A" * 64, "0" * 63, "g" * 64],
    ("links",): [{".": "x"}, {"a/b": "x"}, {"": "x"}, {".a": "x"}],
    ("env",): [{"": "x"}, {"A=": "x"}, {"PATH": "x"}, {"LD_X": "x"}, {"NODE_OPTIONS": "x"}],
    ("pass_env", 0): ["PATH", "LD_X"],
    ("stdin",): ["inherit"],
    ("boundary", "kind"): ["external", "bypass", "Managed"],
    ("provider",): [{"api": "gemini", "key_env": "X", "key_file": "x"}],
}


def load_schema(name):
    with open(f"{os.environ['TALLYBOX_PREFIX']}/share/tallybox/{name}.schema.json") as file:
        schema = json.load(file)
    Draft202012Validator.check_schema(schema)
    return schema


def complaint(contract):
    """The program's message if it calls the contract invalid."""
    result = subprocess.run(["tallybox", "plan", "-"], input=json.dumps(contract), text=True,
                            capture_output=True)
    assert result.returncode in (0, 125), result
    answer = json.loads(result.stdout)
    return answer["message"] if answer.get("reason") == "invalid_contract" else None


def places(value, path=()):
    yield path, value
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], path + (key,))


def changed(contract, path, value):
    parent = contract = copy.deepcopy(contract)
    for key in path[:-1]:
        parent = parent[key]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return contract


def schema_at(root, path):
    schema = root
    for key in path:
        if key == 0:
            schema = schema["items"]
        else:
            schema = schema.get("properties", {}).get(key) or schema["additionalProperties"]
        schema = schema.get("else", schema)
        if "$ref" in schema:
            schema = root["$defs"][schema["$ref"].split("/")[-1]]
    return schema


def keys():
    """The program lists an object's keys when it meets one that resembles none of them."""
    root = load_schema("contract")
    for contract in COMMAND, AGENT:
        for path, value in places(contract):
            if isinstance(value, dict) and path[-1:] not in [("env",), ("links",), ("services",),
                                                             ("aliases",), ("prices",), ("mcp",),
                                                             ("output_schema",)]:
                message = complaint(changed(contract, path + ("z" * 30,), 1))
                known = set(message.split("use one of: ")[1].split(", "))
                if difference := known ^ set(schema_at(root, path)["properties"]):
                    yield f"{path}: only one of the two knows {difference}"


def values():
    validator = Draft202012Validator(load_schema("contract"))
    for contract in COMMAND, AGENT:
        assert validator.is_valid(contract) and not complaint(contract), complaint(contract)
        for path, _ in list(places(contract))[1:]:
            for value in VALUES + SPECIAL.get(path, []):
                variant = changed(contract, path, value)
                if (path, value) in OPEN_ENDED:
                    continue
                message = complaint(variant)
                if validator.is_valid(variant) == bool(message):
                    yield f"{path} = {value!r}: {message or 'only the schema refuses it'}"


def faults(schema, value, name):
    for error in Draft202012Validator(schema).iter_errors(value):
        yield f"{name}: {list(error.path)}: {error.message}"


def contracts(*names):
    for name in names:
        with open(name) as file:
            yield from faults(load_schema("contract"), json.load(file), name)


def receipts(*names):
    """The schema allows for later fields. Today's receipts must have none that it lacks."""
    schema = load_schema("receipt")
    for _, part in list(places(schema)):
        if isinstance(part, dict) and "properties" in part and "type" in part:
            part["additionalProperties"] = False
    for name in names:
        with open(name) as file:
            statement = json.loads(base64.b64decode(json.load(file)["payload"]))
        yield from faults(schema, statement["predicate"], name)


if __name__ == "__main__":
    check = {function.__name__: function for function in (keys, values, contracts, receipts)}
    sys.exit("\n".join(check[sys.argv[1]](*sys.argv[2:])) or 0)

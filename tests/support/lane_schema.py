"""lane_schema.py valid|invalid FILE...: each lane file must be so, by the installed schema."""
import json
import os
import sys

from jsonschema import Draft202012Validator

with open(os.environ["TALLYBOX_PREFIX"] + "/share/tallybox/lane.schema.json") as file:
    validator = Draft202012Validator(json.load(file))
validator.check_schema(validator.schema)
for path in sys.argv[2:]:
    with open(path) as file:
        lane = json.load(file)
    errors = [error.message for error in validator.iter_errors(lane)]
    if bool(errors) != (sys.argv[1] == "invalid"):
        sys.exit(f"{path} is not {sys.argv[1]}: {errors or lane}")

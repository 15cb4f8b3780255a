# shellcheck shell=bash

# events_fit_schema FILE: no event has a field that the schema lacks, either.
events_fit_schema() {
    python3 -c 'import json, sys, jsonschema
check = jsonschema.Draft202012Validator({**json.load(open(sys.argv[1])), "unevaluatedProperties": False})
for line in open(sys.argv[2]): check.validate(json.loads(line))' \
        "$TALLYBOX_PREFIX/share/tallybox/events.schema.json" "$1"
}

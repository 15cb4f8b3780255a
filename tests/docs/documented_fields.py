"""Checks a format's man page against its schema. usage: documented_fields.py SCHEMA PAGE

Common names such as `path` are all over a page, so a field counts as documented only where its
object is: in an entry or a section that is headed by the field or by one of the fields around it.
A definition that several fields share needs to be described at only one of them.
"""
import functools
import json
import re
import sys

TOP_SECTIONS = ("fields", "predicate", "description")
# How bytes that are not UTF-8 are written is described once, for every path.
ANYWHERE = ("hex", "path_hex")


def field_paths(schema, node, path=(), followed=()):
    """Yields each field's definition and path. An event's fields are below its `type`."""
    if isinstance(node, list):
        for each in node:
            yield from field_paths(schema, each, path, followed)
    if not isinstance(node, dict):
        return
    kind = node.get("if", node).get("properties", {}).get("type", {}).get("const")
    if kind:
        path += (kind,)
    for key, value in node.items():
        if key == "properties":
            for name, field in value.items():
                yield (id(value), name), path + (name,)
                yield from field_paths(schema, field, path + (name,), followed)
        elif key == "$ref" and value.startswith("#/") and value not in followed:
            target = functools.reduce(dict.get, value.split("/")[1:], schema)
            yield from field_paths(schema, target, path, followed + (value,))
        elif key not in ("$defs", "if", "not"):
            yield from field_paths(schema, value, path, followed)


def passages(page):
    """Yields the names that head each section and each entry, and the names in bold in it."""
    def bold(text):
        return set(re.findall(r"\*([$\w]+)\*", text))

    for title, text in re.findall(r"^#+ (.*)\n((?:(?!#).*\n)*)", page, re.M):
        yield {title.lower()}, bold(text) | {title.lower()}
    for heading, text in re.findall(r"^(\*.*)\n(\t.*\n(?:\t.*\n|\n)*)", page, re.M):
        yield bold(heading), bold(heading + text)


def main():
    with open(sys.argv[1]) as schema_file, open(sys.argv[2]) as page_file:
        schema, found = json.load(schema_file), list(passages(page_file.read()))
    fields = list(field_paths(schema, schema))
    assert len(fields) > 10, "the schema's fields were not found"
    described = {field for field, path in fields for heads, names in found
                 if path[-1] in names
                 and (path[-1] in ANYWHERE or heads & set(path[:-1] or TOP_SECTIONS + path))}
    missing = sorted({".".join(path) for field, path in fields if field not in described})
    if missing:
        sys.exit(f"{sys.argv[2]} does not describe, beside their objects: {' '.join(missing)}")


main()

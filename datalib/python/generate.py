"""Writes the package's _kinds.py, with a typed class for each kind of model, from the output of `koshi schema`.

usage: generate.py SCHEMA.json OUT.py
"""

import json
import keyword
import sys
import textwrap
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

HEADER = '''"""A class for each kind of model. Made from koshi's key tables when the package is built."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ._model import Model
from ._values import File, Number, Numbers, Text
'''
FIXED_KEYS = ("koshi", "kind")


def choices(schema: Schema) -> list[Schema]:
    return [inner for choice in schema["anyOf"] for inner in choices(choice)] if "anyOf" in schema else [schema]


def simple_type(schema: Schema) -> str | None:
    """None for a choice that Python has no use for."""
    kind = schema.get("type")
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if "pattern" in schema or kind == "null":
        return None
    if kind == "array":
        item = python_type(schema["items"])
        return "Numbers" if item == "Number" else f"Sequence[{item}]"
    if kind in ("object", ["object", "null"]):
        return "Mapping[str, Any]"
    if schema.get("format") == "path":
        return "File"
    if kind == "boolean":
        return "bool"
    if kind and "string" in kind:
        return "Text" if "boolean" in kind else "Number"
    return "Mapping[str, Any] | Sequence[Any]" if kind else "Any"


def python_type(schema: Schema) -> str:
    return " | ".join(dict.fromkeys(filter(None, map(simple_type, choices(schema)))))


def argument(key: str) -> str:
    return key + "_" if keyword.iskeyword(key) else key


def method(name: str, summary: str, call: str, keys: Schema, required: list[str], first: str = "") -> str:
    """In `call`, three points stand for the dictionary of the arguments."""
    parameters = ["self", *([first, "/"] if first else []), *(["*"] if keys else [])]
    parameters += [
        f"{argument(key)}: {python_type(value)}{'' if key in required else ' | None = None'}"
        for key, value in keys.items()
    ]
    help_lines = [f"{argument(key)}: {value['description']}" for key, value in keys.items()]
    docstring = "\n".join([summary, "", *help_lines]).replace("\\", "\\\\").replace('"', "'")
    values = "{" + ", ".join(f"{key!r}: {argument(key)}" for key in keys) + "}"
    lines = [f"def {name}(", *(f"    {parameter}," for parameter in parameters), ") -> None:"]
    lines += [textwrap.indent(f'"""{docstring}\n"""', "    "), f"    {call.replace('...', values)}"]
    return textwrap.indent("\n".join(lines), "    ")


def record_of(schema: Schema) -> Schema | None:
    return next((choice for choice in choices(schema) if "properties" in choice), None)


def methods_of(key: str, schema: Schema) -> list[str]:
    """set_KEY for a record; add_ITEM for a list or a map of them, with a method for each variant if there are any."""
    first, about = choices(schema)[0], schema["description"]
    inner = first.get("items", first.get("additionalProperties"))
    record = record_of(inner if isinstance(inner, dict) else first)
    if not record:
        return []
    keys, item = record["properties"], key.removesuffix("s")
    if record is first:
        return [method(f"set_{key}", f"Sets keys of `{key}`: {about}.", f"self._update({key!r}, ...)", keys, [])]
    if first["type"] == "object":
        call = f"self._name({key!r}, name, ...)"
        return [method(f"add_{item}", f"Adds to `{key}`: {about}.", call, keys, record["required"], "name: str")]
    if "allOf" not in record:
        call = f"self.add({key!r}, ...)"
        return [method(f"add_{item}", f"Adds to `{key}`: {about}.", call, keys, record["required"])]
    methods = []
    for variant in record["allOf"]:
        word, (selector,), then = variant["title"], variant["if"]["required"], variant["then"]
        keys = {name: value for name, value in then["properties"].items() if name != selector}
        call = f"self.add({key!r}, {{{selector!r}: {word!r}, **...}})"
        methods.append(method(f"add_{word}", f"Adds `{selector}: {word}` to `{key}`.", call, keys, then["required"]))
    return methods


def class_of(kind: str, schema: Schema) -> str:
    keys = {key: value for key, value in schema["properties"].items() if key not in FIXED_KEYS}
    parts = [f'class {kind.capitalize()}(Model, kind={kind!r}):\n    """A model of `kind: {kind}`."""']
    parts.append(method("__init__", "Starts a model with these keys.", f"super().__init__({kind!r}, **...)", keys, []))
    parts += [text for key, value in keys.items() for text in methods_of(key, value)]
    return "\n\n".join(parts)


def main(schema_file: str, out: str) -> None:
    kinds = json.loads(Path(schema_file).read_text(encoding="utf-8"))["allOf"]
    classes = [class_of(kind["title"], kind["then"]) for kind in kinds]
    Path(out).write_text("\n\n".join([HEADER, "\n\n\n".join(classes)]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

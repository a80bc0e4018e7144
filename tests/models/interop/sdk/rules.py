"""What the vendors' APIs refuse: the types that their SDKs declare, and the rules that types cannot state."""

import collections.abc
import copy
import types
import typing

import typing_extensions


def fits(value, kind):
    """Whether a JSON value is of an SDK's request type. Unknown keys do not fit."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return fits(value, kind.__value__)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, choice) for choice in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(kind):
        fields = typing.get_type_hints(kind, include_extras=True)
        required = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= fields.keys()
            and all(fits(item, fields[name]) for name, item in value.items())
        )
    return kind is object or type(value) is kind


def nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for child in filter(None, children):
        yield from nodes(child)


def check_openai_schema(schema):
    from openai.lib._pydantic import _ensure_strict_json_schema

    strict = copy.deepcopy(schema)
    assert schema["type"] == "object"
    assert _ensure_strict_json_schema(strict, path=(), root=strict) == schema, "the SDK would change the schema"


def check_anthropic_schema(schema):
    from anthropic import transform_schema

    # The SDK drops the type beside an enum, which says nothing more.
    expected = copy.deepcopy(schema)
    for node in nodes(expected):
        if "enum" in node:
            del node["type"]
    assert transform_schema(schema) == expected, "the SDK would change the schema"
    assert sum("anyOf" in node for node in nodes(schema)) <= 16
    assert sum(len(node.get("properties", [])) - len(node.get("required", [])) for node in nodes(schema)) <= 24


def check_gemini_schema(schema):
    from google.genai.types import GenerateContentConfig

    supported = GenerateContentConfig.model_fields["response_json_schema"].description
    for node in nodes(schema):
        assert all(f"- `{keyword}`" in " ".join(supported.split()) for keyword in node), f"unsupported: {node}"
        assert all(type(value) in (str, int, float) for value in node.get("enum", []))


def check_turns(messages):
    roles = [message["role"] for message in messages if message["role"] != "system"]
    assert roles[0] == roles[-1] == "user"
    assert all(a != b for a, b in zip(roles, roles[1:])), "the roles do not alternate"

"""Checks the requests that a fake host received against the real host's published description of its API.

The descriptions are other people's files, so they are not in this repository, and the check is skipped without them.
Set API_DESCRIPTIONS to a folder that holds:

api.github.com.json    from the npm package @octokit/openapi
schema.graphql         from the npm package @octokit/graphql-schema
openapi_v2.yaml        from doc/api/openapi in GitLab's source

.ci/run gets the first two.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import graphql
import jsonschema
import pytest
import yaml

FOLDER = Path(os.environ.get("API_DESCRIPTIONS", "no-api-descriptions"))
FILES = {"github": FOLDER / "api.github.com.json", "gitlab": FOLDER / "openapi_v2.yaml"}
# GitLab generates these routes in loops, which its version 2 description misses.
UNDESCRIBED = re.compile(r"/api/v4/(user|.*/merge_requests/\d+/(discussions|notes|resource_label_events).*)")


def is_described(host):
    return FILES[host.key].is_file()


def check_requests(host):
    """Returns how many were checked."""
    if not is_described(host):
        pytest.skip(f"needs {FILES[host.key].name} in API_DESCRIPTIONS")
    calls = [call for call in host.calls if call.to_api and not UNDESCRIBED.fullmatch(call.raw_path)]
    for call in calls:
        if call.path == "/graphql":
            _check_graphql(call.body["query"], tuple(call.body["variables"]))
        else:
            _check_rest(_description(host.key), call)
    return len(calls)


@cache
def _description(key):
    data = FILES[key].read_bytes()
    return json.loads(data) if FILES[key].suffix == ".json" else yaml.load(data, yaml.CSafeLoader)


def _check_rest(description, call):
    def resolved(node):
        while "$ref" in node:
            names, node = node["$ref"].split("/")[1:], description
            for name in names:
                node = node[name]
        return node

    path = re.sub(r"(?<=/contents/).*", "file", call.raw_path).removesuffix(".tar.gz").split("/")
    fitting = [
        operations[call.method.lower()]
        for template, operations in sorted(description["paths"].items(), key=lambda item: item[0].count("{"))
        if call.method.lower() in operations and len(parts := template.split("/")) == len(path)
        if all(part == own or "{" in part for part, own in zip(parts, path, strict=True))
    ]
    assert fitting, f"{call.method} {call.raw_path} is not described"
    parameters = [resolved(each) for each in fitting[0].get("parameters", [])]
    in_query = {each["name"]: each.get("required") for each in parameters if each["in"] == "query"}
    assert {name for name, required in in_query.items() if required} <= set(call.query) <= set(in_query), call
    if call.body is not None:
        holder = next((each for each in parameters if each["in"] == "body"), None)
        schema = resolved((holder or fitting[0]["requestBody"]["content"]["application/json"])["schema"])
        jsonschema.Draft4Validator(_strict(schema)).validate(call.body)


def _strict(node):
    """As JSON Schema, in which a field that is not described is an error."""
    if not isinstance(node, dict):
        return node
    node = {name: _strict(value) for name, value in node.items()}
    if node.get("nullable") is True and "type" in node:
        node["type"] = [node["type"], "null"]
    return node | {"additionalProperties": False} if node.get("type") == "object" and "properties" in node else node


@cache
def _graphql_schema():
    return graphql.build_schema((FOLDER / "schema.graphql").read_text(), assume_valid=True, no_location=True)


@cache
def _check_graphql(query, variables):
    document = graphql.parse(query)
    assert not graphql.validate(_graphql_schema(), document)
    assert set(variables) == {each.variable.name.value for each in document.definitions[0].variable_definitions}

"""Reads a document as other tools do, and prints what they would show, a line for each result or case."""

import json
import sys
from typing import Any, Iterator
from urllib.parse import unquote

import jsonschema  # type: ignore
import junitparser  # type: ignore


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from objects(part)


def sarif(path: str, schema: str) -> None:
    with open(path, encoding="utf-8") as log_file, open(schema, encoding="utf-8") as schema_file:
        log = json.load(log_file)
        checker = jsonschema.FormatChecker(["uri", "uri-reference"])
        jsonschema.Draft7Validator(json.load(schema_file), format_checker=checker).validate(log)
    [run] = log["runs"]
    [invocation] = run["invocations"]
    print("successful:", invocation["executionSuccessful"])
    for notification in invocation["toolExecutionNotifications"]:
        print(notification["level"], notification["message"]["text"])

    # The standard asks more than its schema can.
    for part in objects(run["results"]):
        assert "uriBaseId" not in part or run["originalUriBaseIds"][part["uriBaseId"]]["uri"].endswith("/")
        assert "parentIndex" not in part or run["addresses"][part["parentIndex"]]["kind"] == "module"
        assert "physicalLocation" not in part or part["physicalLocation"]["artifactLocation"]["uri"]
        assert ".." not in part.get("uri", "").split("/")
        assert not set("{}") & set(part.get("text", "").replace("{{", "").replace("}}", ""))
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"] and rule["shortDescription"]["text"] and rule["help"]["text"]
        assert result["partialFingerprints"]["rvtrace/v1"]
        [location] = result["locations"]
        physical = location["physicalLocation"]
        region = physical.get("region", {}).values()
        place = physical.get("address", {}).get("fullyQualifiedName") or unquote(physical["artifactLocation"]["uri"])
        flows = [len(flow["locations"]) for code in result.get("codeFlows", []) for flow in code["threadFlows"]]
        standing = [result.get("baselineState", "-")] + [rule["justification"] for rule in result["suppressions"]]
        print(result["level"], rule["id"], place, *region, flows, *standing, result["message"]["text"].split("\n")[0])


def junit(path: str) -> None:
    [suite] = junitparser.JUnitXml.fromfile(path)
    stated = (suite.tests, suite.failures, suite.errors, suite.skipped)
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.errors, suite.skipped)
    assert len({(case.classname, case.name) for case in suite}) == suite.tests
    print(f"failures: {suite.failures}, errors: {suite.errors}")
    for case in suite:
        fates = [f"{type(fate).__name__} {case.name}: {fate.message}\n{fate.text or ''}" for fate in case.result]
        print(*fates or [f"Passed {case.name}"], case.system_out or "", sep="\n")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        sarif(*sys.argv[1:])
    else:
        junit(sys.argv[1])

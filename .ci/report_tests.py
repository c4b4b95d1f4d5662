"""Shortens the output of `go test -json`, and fails if a test failed or was skipped."""

import json
import sys
from collections import defaultdict


def main() -> int:
    output: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    passed = problems = 0
    for line in sys.stdin:
        event = json.loads(line)
        action = event["Action"]
        package, test = event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            print(event["Output"], end="")
        elif action == "output":
            output[package, test].append(event["Output"])
        elif action == "pass" and test:
            output.pop((package, test), None)
            passed += 1
        elif action == "pass":
            print(output[package, test][-1], end="", flush=True)
        elif action == "fail" or (action == "skip" and test):
            # A crash or a timeout fails the package, and leaves the cause with the tests that were running.
            unfinished = [key for key in output if key[0] == package]
            for key in [(package, test)] if test else reversed(unfinished):
                print("".join(output.pop(key, [])), end="", flush=True)
            problems += 1
    print(f"{passed} tests passed, {problems} tests or packages failed or were skipped")
    return 1 if problems or not passed else 0


if __name__ == "__main__":
    sys.exit(main())

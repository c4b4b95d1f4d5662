"""Runs the gradbeam command that came with the package."""

import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from gradbeam._errors import GradbeamError, UsageError

BIN = Path(__file__).parent / "bin"
COMMAND = BIN / "gradbeam"
ERROR_PREFIX = "gradbeam: "
USAGE_EXIT_CODE = 2


def main() -> None:
    os.execv(COMMAND, ["gradbeam", *sys.argv[1:]])


def run(name: str, settings: Mapping[str, Any], *, captured: bool = False) -> str:
    """Runs a command, and prints what it prints. If its results are captured, it returns them instead."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as results:
        process = subprocess.Popen(
            [COMMAND, name, *arguments(name, settings)],
            stdin=subprocess.DEVNULL,
            stdout=results if captured else subprocess.PIPE,
            stderr=subprocess.PIPE if captured else subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            process_group=0,  # so that Ctrl-C reaches it once, from here
        )
        with process:
            try:
                error = relay(process)
            except BaseException:
                cancel(process)
                raise
        if process.returncode != 0:
            kind = UsageError if process.returncode == USAGE_EXIT_CODE else GradbeamError
            raise kind(error or f"gradbeam {name} ended with status {process.returncode}")
        results.seek(0)
        return results.read()


def relay(process: subprocess.Popen[str]) -> str:
    """Prints through sys.stdout, which is what a notebook shows, up to the error's message, which it returns."""
    lines = process.stderr or process.stdout
    assert lines is not None
    for line in lines:
        if line.startswith(ERROR_PREFIX):
            return (line.removeprefix(ERROR_PREFIX) + lines.read()).strip()
        print(line, end="", flush=True)
    return ""


def cancel(process: subprocess.Popen[str]) -> None:
    """Lets the command clear up, unless Ctrl-C comes again."""
    process.send_signal(signal.SIGINT)
    try:
        process.communicate()
    finally:
        process.kill()


def arguments(command: str, settings: Mapping[str, Any]) -> Iterator[str]:
    """Spells each setting as a flag or, failing that, as the key of the job file that ends in its name."""
    takes = all_settings()[command]
    for name, value in settings.items():
        flag = name.replace("_", "-")
        if value is None:
            continue
        if name == "job":
            yield os.fspath(value)
        elif flag == "floor":
            yield from (f"--floor={figure}={least}" for figure, least in value.items())
        elif flag in takes["flags"] and not isinstance(value, Mapping):
            yield f"--{flag}={spell(value)}"
        else:
            yield from (f"--set={key}={text}" for key, text in flatten(key_of(name, command), value))


def key_of(name: str, command: str) -> str:
    keys = all_settings()[command]["keys"]
    if "." in name or name in keys:
        return name
    matches = [key for key in keys if key.endswith("." + name)]
    nearest = [key for key in matches if key.count(".") == 1] or matches
    if not nearest:
        raise UsageError(f"{command} has no setting {name!r}")
    if len(nearest) > 1:
        raise UsageError(f"{name!r} may be {' or '.join(nearest)}: give it as **{{{nearest[0]!r}: ...}}")
    return nearest[0]


def flatten(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from flatten(f"{key}.{name}", inner)
    elif isinstance(value, list | tuple) and (not value or any(isinstance(item, Mapping) for item in value)):
        yield key, json.dumps(value)
    else:
        yield key, spell(value)


def spell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        path = str(os.fspath(value))
        return path if "://" in path else os.path.abspath(path)  # a bare name would be taken for a preset's
    if isinstance(value, Collection) and not isinstance(value, str):
        return ",".join(map(spell, value))
    return str(value)


@functools.cache
def all_settings() -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = json.loads(subprocess.check_output([COMMAND, "settings"]))
    return found

"""Runs commands, and turns their times into rows of the table."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
PROJECT = Path(__file__).parents[2]

Argument = str | int | Path


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu: float  # seconds
    megabytes: float
    output: str

    def figures(self) -> list[float]:
        """Returns the numbers on the last line of the output."""
        return [float(word) for word in self.output.splitlines()[-1].split()]


@dataclass(frozen=True)
class Bench:
    cache: Path  # kept between runs: programs, models and generated data
    scratch: Path
    threads: int
    repeats: int

    def run(self, *command: Argument, given: str = "") -> Finished:
        threads = dict.fromkeys(["GRADBEAM_THREADS", "OMP_NUM_THREADS", "PEER_THREADS"], str(self.threads))
        words = list(map(str, command))
        launcher = [sys.executable, "-S", str(SCRIPTS / "measure.py")]
        done = subprocess.run(
            launcher + words,
            input=given,
            check=False,
            capture_output=True,
            text=True,
            env=os.environ | threads,
            cwd=self.scratch,
        )
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-3000:]}")
        seconds, cpu, megabytes = map(float, done.stderr.splitlines()[-1].split())
        return Finished(seconds, cpu, megabytes, done.stdout)

    def gradbeam(self, *arguments: Argument) -> Finished:
        return self.run(self.cache / "gradbeam", *arguments)

    def script(self, name: str, *arguments: Argument, environment: str = "libraries") -> Finished:
        return self.run(self.cache / environment / "bin" / "python", SCRIPTS / name, *arguments)

    def fresh(self, name: str) -> Path:
        """Returns a path in the scratch folder at which there is nothing."""
        path = self.scratch / name
        shutil.rmtree(path, ignore_errors=True)
        path.unlink(missing_ok=True)
        return path

    def model(self, name: str) -> Path:
        folder = self.cache / "models"
        if not (folder / name / "test_data_set_0").exists():
            self.run(sys.executable, PROJECT / "nn/internal/onnx/testdata/fetch_models.py", folder, name)
        return folder / name / "model.onnx"

    def in_turn(self, *contenders: Callable[[], float], slow: bool = False) -> list[float]:
        """Returns each contender's median seconds. A slow one is run once."""
        times = [[contender() for contender in contenders] for _ in range(1 if slow else self.repeats)]
        return [statistics.median(column) for column in zip(*times, strict=True)]


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: str = ""
    theirs: float = 0
    flops: float = 0  # by the direct method
    note: str = ""

    def text(self, peak: float) -> str:
        theirs, ratio = (duration(self.theirs), f"{self.theirs / self.ours:.2f}×") if self.peer else ("", "")
        share = f"{self.flops / self.ours / peak / 1e9:.0%}" if self.flops and peak else ""
        cells = [self.work, duration(self.ours), self.peer, theirs, ratio, share, self.note]
        return "| " + " | ".join(cells) + " |"


HEADER = "| work | gradbeam | peer | its time | speed | of peak | notes |\n" + "|---" * 7 + "|"


def duration(seconds: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def agree(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(f"The answers differ: {complaint}")

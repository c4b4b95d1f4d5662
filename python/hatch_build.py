"""Builds the command and the shared library from the Go module above this folder, and puts them in the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GoBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building gradbeam needs Go and a C compiler; a wheel needs neither")
        self.scratch = tempfile.TemporaryDirectory()
        # An editable install imports from the source folder.
        folder = Path(self.root, "src/gradbeam/bin") if version == "editable" else Path(self.scratch.name)
        self.build(folder / "gradbeam", "./cmd/gradbeam", cgo=False)
        self.build(folder / "libgradbeam.so", "-tags=library", "-buildmode=c-shared", "./python/library", cgo=True)
        if version != "editable":
            build_data["force_include"] |= {
                str(folder / name): f"gradbeam/bin/{name}" for name in ("gradbeam", "libgradbeam.so")
            }
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"], build_data["tag"] = False, f"py3-none-{platform}"

    def build(self, target: Path, *arguments: str, cgo: bool) -> None:
        subprocess.run(
            ["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", target, *arguments],
            cwd=Path(self.root).parent,
            env=os.environ | {"CGO_ENABLED": str(int(cgo))},
            check=True,
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

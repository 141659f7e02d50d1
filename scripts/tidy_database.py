"""Rewrites a build's compile commands for clang-tidy: one entry a file, without GCC's own options.

CUDA sources are checked as they are compiled for Thrust's host system, since clang cannot read the toolkit.
"""

import json
import re
import sys
from pathlib import Path

GCC_ONLY = (
    r" (-mtls-dialect=\S+|-fsched\S+|-Wno-maybe-uninitialized|-Wno-restrict"
    r"|-Winvalid-pch|-include \S+cmake_pch\S+)"
)


def main(build: Path, target: Path) -> None:
    entries: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "nvcc" in entry["command"].split()[0] or re.search("cmake_pch|site-packages", entry["file"]):
            continue
        if entry["file"] not in entries or "WS_TARGET=avx2" in entry["command"]:
            entries[entry["file"]] = entry | {"command": re.sub(GCC_ONLY, "", entry["command"])}
    target.mkdir(exist_ok=True)
    (target / "compile_commands.json").write_text(json.dumps(list(entries.values())))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

#!/usr/bin/env python3
"""Packs an installed tree of cudasep as a platform wheel: wheel.py TREE VERSION FOLDER"""

import base64
import hashlib
import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

# Every manylinux system has the others.
BUNDLED = ("libzstd.so", "liblz4.so", "libxxhash.so")
NVCC_SHIM = b'#!/bin/sh\nexec "$(dirname "$0")/../../../bin/cudasep-cc" "$@"\n'


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def bundled_libraries(program: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", program))
    return {f"lib/cudasep/{name}": Path(path) for name, path in found if name.startswith(BUNDLED)}


def platform_tag(binaries: list[Path]) -> str:
    minors = re.findall(r"GLIBC_2\.(\d+)", output_of("readelf", "--version-info", *binaries))
    return f"manylinux_2_{max(map(int, minors))}_{platform.machine()}"


def wheel_entries(tree: Path, version: str) -> tuple[str, dict[str, tuple[bytes, bool]]]:
    """The tag, and each file's contents and whether it is a program. A wheel has no links."""
    libraries = bundled_libraries(tree / "bin/cudasep")
    files = {
        str(path.relative_to(tree)): path for path in sorted(tree.rglob("*")) if path.is_file()
    } | libraries
    entries = {f"cudasep-{version}.data/data/share/cudasep/shim/nvcc": (NVCC_SHIM, True)}
    for name, path in files.items():
        place = f"scripts/{path.name}" if name.startswith("bin/") else f"data/{name}"
        if not name.startswith("share/cudasep/shim/"):
            entries[f"cudasep-{version}.data/{place}"] = (path.read_bytes(), os.access(path, os.X_OK))
    tag = f"py3-none-{platform_tag([tree / 'bin/cudasep-link', *libraries.values()])}"
    summary = "CUDA separable compilation that works across shared libraries"
    texts = {
        "METADATA": f"Metadata-Version: 2.1\nName: cudasep\nVersion: {version}\nSummary: {summary}\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: cudasep\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    return tag, entries | {
        f"cudasep-{version}.dist-info/{name}": (text.encode(), False) for name, text in texts.items()
    }


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def main(tree: str, version: str, folder: str) -> None:
    tag, entries = wheel_entries(Path(tree), version)
    record = f"cudasep-{version}.dist-info/RECORD"
    lines = [record_line(name, contents) for name, (contents, _) in entries.items()]
    entries[record] = ("".join([*lines, f"{record},,\n"]).encode(), False)
    wheel = Path(folder) / f"cudasep-{version}-{tag}.whl"
    unfinished = wheel.with_suffix(".part")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, (contents, is_program) in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    unfinished.replace(wheel)
    print(wheel)


if __name__ == "__main__":
    main(*sys.argv[1:])

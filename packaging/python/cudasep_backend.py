"""The build backend (PEP 517) that pyproject.toml names. It needs only Python's own library."""

from __future__ import annotations

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from cudasep_wheel import RELEASE, ROOT, core_metadata, pack_wheel

# Named one by one, since a checkout may also hold environments and builds.
SOURCES = [
    "CHANGELOG.md",
    "CMakeLists.txt",
    "CONTRIBUTING.md",
    "LICENSE",
    "Makefile",
    "README.md",
    "VERSION",
    "install.sh",
    "pyproject.toml",
    "bench",
    "docs",
    "examples",
    "integrations",
    "man",
    "mk",
    "packaging",
    "scripts",
    "src",
    "templates",
    "tests",
]
BUILT_FOLDERS = {"build", "__pycache__"}


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        if subprocess.call(["sh", ROOT / "mk/cudasep/build-tools", "make", scratch]) != 0:
            sys.exit(
                "cudasep: the programs could not be built. That needs GNU Make, and a C and C++ compiler."
            )
        return pack_wheel(Path(scratch) / "build/bin", Path(wheel_directory)).name


def as_source(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if entry.isdir() and Path(entry.name).name in BUILT_FOLDERS:
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    sdist = Path(sdist_directory) / f"{RELEASE}.tar.gz"
    metadata = core_metadata().encode()
    entry = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
    entry.size = len(metadata)
    entry.mtime = (ROOT / "VERSION").stat().st_mtime
    with tarfile.open(sdist, "w:gz") as archive:
        archive.addfile(entry, io.BytesIO(metadata))
        for name in SOURCES:
            archive.add(ROOT / name, f"{RELEASE}/{name}", filter=as_source)
    return sdist.name

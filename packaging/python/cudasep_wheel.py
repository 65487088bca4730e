"""Packs built programs, and all that is installed with them, as a wheel: cudasep_wheel.py PROGRAMS FOLDER

The wheel holds an installation for the environment's prefix, and no Python module.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
RELEASE = f"cudasep-{VERSION}"

# Every manylinux system has the other libraries that the programs need.
BUNDLED = ("libzstd.so", "liblz4.so", "libxxhash.so")
NVCC_SHIM = '#!/bin/sh\nexec "$(dirname "$0")/../../../bin/cudasep-cc" "$@"\n'


def core_metadata() -> str:
    """The text of a wheel's METADATA, and of an sdist's PKG-INFO."""
    fields = {
        "Metadata-Version": "2.2",
        "Name": "cudasep",
        "Version": VERSION,
        "Summary": "CUDA separable compilation that works across shared libraries",
        "License": "MIT",
        "Description-Content-Type": "text/markdown",
    }
    header = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return header + "\n" + (ROOT / "README.md").read_text(encoding="utf-8")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_text(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)


def bundle_libraries(program: Path, folder: Path) -> None:
    found = dict(re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", program)))
    folder.mkdir(parents=True, exist_ok=True)
    for wanted in BUNDLED:
        name = next((name for name in found if name.startswith(wanted)), None)
        if name is None:
            sys.exit(f"{program}: cannot load {wanted}; put its folder in LD_LIBRARY_PATH")
        shutil.copyfile(found[name], folder / name)


def lay_out_installation(programs: Path, data: Path) -> None:
    """Fills the wheel's folder of files that pip puts in the environment's prefix and in its bin."""
    prefix = data / "data"
    output_of("env", "DESTDIR=", ROOT / "install.sh", "--programs", programs, "--prefix", prefix)
    bundle_libraries(programs / "cudasep", prefix / "lib/cudasep")
    # A wheel has no links. The one-word drivers become copies, the shim for nvcc a script, and the rest go.
    shutil.copytree(prefix / "bin", data / "scripts")
    output_of("strip", *(data / "scripts").iterdir())
    shutil.rmtree(prefix / "bin")
    shutil.rmtree(prefix / "share/cudasep/shim")
    write_text(prefix / "share/cudasep/shim/nvcc", NVCC_SHIM, 0o755)


def lay_out_cmake_package(tree: Path) -> None:
    """scikit-build-core searches site-packages, which is three folders below the prefix, whatever PATH holds."""
    for name in ("cudasep-config.cmake", "cudasep-config-version.cmake"):
        installed = "${CMAKE_CURRENT_LIST_DIR}/../../../../../share/cmake/cudasep/" + name
        write_text(tree / "cudasep/cmake" / name, f'include("{installed}")\n')


def platform_tag(data: Path) -> str:
    binaries = [*data.glob("scripts/*"), *data.glob("data/lib/cudasep/*")]
    minors = re.findall(r"GLIBC_2\.(\d+)", output_of("readelf", "--version-info", *binaries))
    return f"manylinux_2_{max(map(int, minors))}_{platform.machine()}"


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def zip_with_record(tree: Path, wheel: Path) -> None:
    files = {str(path.relative_to(tree)): path for path in sorted(tree.rglob("*")) if path.is_file()}
    record = f"{RELEASE}.dist-info/RECORD"
    lines = [record_line(name, path.read_bytes()) for name, path in files.items()]
    files[record] = tree / record
    write_text(files[record], "".join([*lines, f"{record},,\n"]))

    unfinished = wheel.with_suffix(".part")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, path in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if os.access(path, os.X_OK) else 0o100644) << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    unfinished.replace(wheel)


def pack_wheel(programs: Path, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        data, info = tree / f"{RELEASE}.data", tree / f"{RELEASE}.dist-info"
        lay_out_installation(programs, data)
        lay_out_cmake_package(tree)
        tag = f"py3-none-{platform_tag(data)}"
        write_text(info / "METADATA", core_metadata())
        write_text(info / "LICENSE", (ROOT / "LICENSE").read_text())
        write_text(info / "WHEEL", f"Wheel-Version: 1.0\nGenerator: cudasep\nRoot-Is-Purelib: false\nTag: {tag}\n")
        wheel = folder / f"{RELEASE}-{tag}.whl"
        zip_with_record(tree, wheel)
    return wheel


if __name__ == "__main__":
    print(pack_wheel(Path(sys.argv[1]), Path(sys.argv[2])))

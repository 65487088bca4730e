"""The Spack package. docs/install.md says how to use it."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from spack.package import depends_on, license, requires, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Cudasep(MakefilePackage):  # type: ignore[misc]
    """CUDA separable compilation that works across shared libraries."""

    # The checkout that holds this file. A copy in another repository names the URL instead.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("main", branch="main")
    version("1.0.0", tag="v1.0.0")

    requires("platform=linux", msg="cudasep works on ELF files")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for libstdc++, whose demangler the programs use
    depends_on("gmake@4.2:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("lz4")
    depends_on("xxhash@0.8:")
    depends_on("zstd")

    # `make test` would fetch nvcc and bats.
    build_time_test_callbacks: ClassVar[list[str]] = []

    sanity_check_is_file: ClassVar[list[str]] = [
        "bin/cudasep-link",
        "share/cmake/cudasep/cudasep-config.cmake",
    ]

    @property
    def install_targets(self) -> list[str]:
        return ["install", f"PREFIX={self.prefix}"]

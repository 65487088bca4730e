"""What a batch of programs has in common: its files, how they are built, and how they are loaded."""

import random
import shutil
from dataclasses import dataclass

# The sources. Each library also has one of its own, named after it.
HEADER = "host.h"  # for all sources
DEVICE_HEADER = "device.cuh"  # for the CUDA sources
COMMON = "common.cu"  # in every library, and in a program that has device code
SUPPORT = "support.cpp"  # likewise
CORE = "core.cpp"  # a library of host code, which all others need
MAIN = "main"

ROUTES = ["one-step", "bare-dlink", "dlink-and-link", "link-alone", "relink"]
HOST_FLAGS = [
    "-fno-plt",
    "-ftls-model=initial-exec",
    "-mtls-dialect=gnu2",
    "-fno-semantic-interposition",
    "-ffunction-sections",
    "-fno-inline",
    "-fcf-protection",
]


@dataclass
class Layout:
    libraries: list[str]  # in the order of loading
    has_common: bool
    has_support: bool
    main_has_device_code: bool
    archived: bool  # the common CUDA source is
    scope: str  # "linked", or the flags for dlopen
    opens_at_first_use: bool
    route: str
    has_device_functions: bool  # each CUDA source has an ordinary one
    first_is_plain: bool  # nvcc links the first library
    rdc: bool
    runtime: str
    exports_entities: bool
    hidden: bool
    host_lto: bool
    fixed_position: bool
    host_flags: list[str]
    link_flags: list[str]

    @property
    def plugins(self) -> bool:
        return self.scope != "linked"

    @property
    def device_files(self) -> int:
        return len(self.libraries) + self.main_has_device_code

    @property
    def common_sources(self) -> list[str]:
        return [COMMON] * self.has_common + [SUPPORT] * self.has_support

    def is_cuda(self, source: str) -> bool:
        return source.endswith((".cu", ".cuh")) or (source == MAIN and self.main_has_device_code)

    def held_with(self, source: str) -> set[str]:
        """The other sources of every file that holds this one."""
        holds_common = source != CORE and (source != MAIN or self.main_has_device_code)
        return {source, *self.common_sources * holds_common}

    def callable_from(self, source: str) -> set[str]:
        """The sources whose host symbols it can name."""
        is_linked_main = source == MAIN and not self.plugins
        libraries = {f"{name}.cu" for name in self.libraries} | set(self.common_sources)
        return self.held_with(source) | {CORE} | (libraries if is_linked_main else set())


def draw_layout(seed: int) -> Layout:
    draw = random.Random(f"layout {seed}")

    def sometimes(chance: float) -> bool:
        return draw.random() < chance

    libraries = draw.sample("abd", draw.choice([1, 2, 2, 2, 3]))
    dlopen = f"RTLD_{draw.choice(['GLOBAL', 'LOCAL'])}|RTLD_{draw.choice(['NOW', 'LAZY'])}"
    linkers = [name for name in ["bfd", "bfd", "gold", "lld", "mold"] if shutil.which(f"ld.{name}")]
    linker = linkers[int(draw.random() * len(linkers))]
    rdc = sometimes(0.85)
    layout = Layout(
        libraries=libraries,
        has_common=sometimes(0.55),
        has_support=sometimes(0.6),
        main_has_device_code=sometimes(0.2),
        archived=sometimes(0.3),
        scope=dlopen if sometimes(0.4) else "linked",
        opens_at_first_use=sometimes(0.6),
        route=draw.choice(ROUTES),
        first_is_plain=sometimes(0.1) and len(libraries) > 1,
        has_device_functions=sometimes(0.4),
        rdc=rdc,
        runtime=draw.choice(["shared", "shared", "static"]),
        exports_entities=sometimes(0.35) and rdc,
        hidden=sometimes(0.12),
        host_lto=sometimes(0.2) and linker in ("bfd", "gold"),
        fixed_position=sometimes(0.25),
        host_flags=[draw.choice(["-O0", "-O2"]), *(flag for flag in HOST_FLAGS if sometimes(0.12))],
        link_flags=[f"-fuse-ld={linker}", *["-Wl,-z,now"] * sometimes(0.3)],
    )
    # A library of nvcc's is only right where it comes first.
    layout.first_is_plain &= not layout.main_has_device_code and not (
        layout.plugins and layout.opens_at_first_use
    )
    return layout

"""Builds one batch of programs four times: with cudasep, and with nvcc as plain, as isolated and as one program."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from grammar import Program
from layout import CORE, DEVICE_HEADER, HEADER, MAIN, Layout

HERE = Path(__file__).resolve().parent
TOOLKIT = Path(shutil.which("nvcc") or "nvcc").resolve().parent.parent
LIBRARIES = TOOLKIT / "lib64" if (TOOLKIT / "lib64").exists() else TOOLKIT / "lib"


@dataclass
class Route:
    compiler: str
    device_linker: str | None
    linker: list[str]


ROUTES = {
    "one-step": Route("cudasep-cc", None, ["cudasep-cc"]),
    "bare-dlink": Route("cudasep-cc", "cudasep-cc", ["g++"]),
    "dlink-and-link": Route("cudasep-cc", "cudasep-cc", ["cudasep-link", "g++"]),
    "link-alone": Route("nvcc", None, ["cudasep-link", "g++"]),
    "relink": Route("nvcc", "nvcc", ["cudasep-link", "g++"]),
}


class Stopped(Exception):
    pass


class Batch:
    def __init__(
        self, layout: Layout, programs: list[Program], folder: Path, arch: str, recorder: Path | None
    ):
        self.layout, self.programs, self.folder, self.arch, self.recorder = (
            layout,
            programs,
            folder,
            arch,
            recorder,
        )
        self.warnings = ""
        self.write_sources()

    def file_of(self, source: str) -> str:
        return source if source != MAIN else "main.cu" if self.layout.main_has_device_code else "main.cpp"

    def write_sources(self) -> None:
        self.folder.mkdir(parents=True)
        layout = self.layout
        for source in [
            HEADER,
            DEVICE_HEADER,
            CORE,
            MAIN,
            *layout.common_sources,
            *(f"{n}.cu" for n in layout.libraries),
        ]:
            header = {HEADER: "prelude.h", DEVICE_HEADER: HEADER}.get(
                source, DEVICE_HEADER if layout.is_cuda(source) else HEADER
            )
            lines = [f'#include "{header}"']
            if source.endswith(".cu") or source == MAIN:
                lines.insert(0, f"#define OWN_NUMBER {100 * ('abd'.find(source[0]) + 1)}")
            if source.endswith(".cu"):
                lines += [f"__device__ void on_device_in_{source[:-3]}() {{}}"] * layout.has_device_functions
            lines += ['#include "driver.h"'] * (source == MAIN)
            lines += [line for program in self.programs for line in program.sources[source]]
            if source == MAIN:
                early = "".join(
                    f'plugin("{name}"); ' for name in layout.libraries if not layout.opens_at_first_use
                )
                cases = "".join(f"if (seed == {it.seed}) program{it.seed}(); " for it in self.programs)
                lines += [
                    f"static void open_early() {{ {early}}}",
                    f"static void run_program(int seed) {{ {cases}}}",
                ]
            (self.folder / self.file_of(source)).write_text("\n".join(lines) + "\n")
        exports = " ".join(f"*{name}*;" for program in self.programs for name in program.imported)
        (self.folder / "exports.map").write_text(f"{{ global: enter_*; {exports} local: *; }};\n")

    def environment(self) -> dict[str, str]:
        return {**os.environ, "LD_LIBRARY_PATH": f".:{LIBRARIES}:{os.environ.get('LD_LIBRARY_PATH', '')}"}

    def step(self, work: Path, *command: str) -> None:
        with open(work / "commands", "a") as log:
            print(*command, file=log)
        done = subprocess.run(
            command, cwd=work, env=self.environment(), check=False, capture_output=True, text=True
        )
        if done.returncode:
            raise Stopped(done.stderr)
        self.warnings += "".join(line for line in done.stderr.splitlines(True) if line.startswith("cudasep"))

    def compiled(self, source: str, compiler: str, opens_plugins: bool = False) -> str:
        layout = self.layout
        compiler = compiler if layout.is_cuda(source) else "g++"
        output = self.folder / f"{source}-{compiler}{'-opening' * opens_plugins}.o"
        position = (
            "-fno-pie" if source == MAIN and layout.fixed_position else "-fPIE" if source == MAIN else "-fPIC"
        )
        host = [
            *layout.host_flags,
            position,
            *["-fvisibility=hidden"] * (layout.hidden and source not in (MAIN, CORE)),
        ]
        flags = ["-std=c++17", "-w", f"-I{HERE}", *["-DRECORDED"] * bool(self.recorder)]
        flags += [f"-DSCOPE=({layout.scope.replace('|', '+')})"] * opens_plugins
        if compiler == "g++":
            flags += [*host, f"-I{TOOLKIT}/include", "-c", *["-flto"] * (layout.host_lto and source != CORE)]
        else:
            flags += [f"-arch={self.arch}", "-dc" if layout.rdc else "-c", "-Xcompiler", ",".join(host)]
            flags += ["-frandom-seed=1"]  # or nvcc may put its process id into the module's name
            flags += ["-device-entity-has-hidden-visibility=false"] * layout.exports_entities
        if not output.exists():
            self.step(self.folder, compiler, *flags, self.file_of(source), "-o", output.name)
        return f"../{output.name}"

    def link(self, work: Path, route: Route, output: str, held: list[str], rest: list[str]) -> None:
        layout, arch = self.layout, f"-arch={self.arch}"
        has_device_code = output != MAIN or layout.main_has_device_code or work.name == "one-program"
        if route.device_linker and has_device_code and (layout.rdc or route.device_linker != "nvcc"):
            self.step(
                work, route.device_linker, arch, "-dlink", "-Xcompiler", "-fPIC", *held, "-o", f"{output}.o"
            )
            held = [f"{output}.o", *held]
        static = layout.runtime == "static"
        if self.recorder and static:
            rest = rest + (self.recorder / "link-flags").read_text().split()
        rest = [*rest, *layout.link_flags, "-L.", "-lcore"]
        if route.linker[-1] != "g++":
            words = [
                f"-Xlinker={it[4:]}"
                if it.startswith("-Wl,")
                else f"-Xcompiler={it}"
                if it.startswith(("-f", "-no"))
                else it
                for it in rest
            ]
            self.step(
                work,
                *route.linker,
                arch,
                "-cudart",
                layout.runtime,
                "-Xcompiler",
                "-fPIC",
                *held,
                *words,
                "-o",
                output,
            )
        else:
            runtime = [f"-L{LIBRARIES}", "-lcudart_static" if static else "-lcudart", "-ldl", "-lpthread"]
            self.step(work, *route.linker, *held, *rest, *runtime, "-o", output)

    def start(self, name: str) -> Path:
        work = self.folder / name
        work.mkdir()
        self.step(work, "g++", "-shared", self.compiled(CORE, "g++"), "-o", "libcore.so")
        return work

    def common_inputs(self, work: Path, compiler: str) -> list[str]:
        objects = [self.compiled(source, compiler) for source in self.layout.common_sources]
        if not self.layout.archived or not self.layout.has_common:
            return objects
        self.step(work, "ar", "rcs", f"lib{compiler}.a", objects[0])
        return [*objects[1:], f"lib{compiler}.a"]

    def plain_route(self) -> Route:
        return (
            Route("nvcc", None, ["nvcc"])
            if self.layout.route == "one-step"
            else Route("nvcc", "nvcc", ["g++"])
        )

    def build_libraries(self, name: str) -> Path:
        """`name` is cudasep, plain or isolated."""
        work, layout = self.start(name), self.layout
        for library in layout.libraries:
            is_plain = name != "cudasep" or (layout.first_is_plain and library == layout.libraries[0])
            route = self.plain_route() if is_plain else ROUTES[layout.route]
            held = [self.compiled(f"{library}.cu", route.compiler), *self.common_inputs(work, route.compiler)]
            apart = ["-Wl,-Bsymbolic", "-Wl,--version-script=../exports.map"] * (name == "isolated")
            self.link(work, route, f"lib{library}.so", held, ["-shared", *apart])
        return work

    def build_main(self, work: Path, options: list[str]) -> None:
        layout = self.layout
        route = ROUTES[layout.route] if work.name == "cudasep" else self.plain_route()
        held = [self.compiled(MAIN, route.compiler, layout.plugins)]
        held += self.common_inputs(work, route.compiler) if layout.main_has_device_code else []
        libraries = (
            [] if layout.plugins else ["-Wl,--no-as-needed", *(f"-l{name}" for name in layout.libraries)]
        )
        self.link(
            work, route, MAIN, held, [*options, *["-no-pie"] * layout.fixed_position, "-L.", *libraries]
        )

    def build_one_program(self) -> Path:
        work, layout = self.start("one-program"), self.layout
        sources = [MAIN, *(f"{name}.cu" for name in layout.libraries), *layout.common_sources]
        held = [self.compiled(source, "nvcc") for source in sources]
        # The program's own definition of a function comes first, and overrides.
        rest = ["-Wl,--allow-multiple-definition", *["-no-pie"] * layout.fixed_position]
        self.link(work, Route("nvcc", "nvcc", ["g++"]), MAIN, held, rest)
        return work

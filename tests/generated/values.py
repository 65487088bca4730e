#!/usr/bin/env python3
"""Draws programs of two libraries from the modules in pool/, builds each with nvcc and with cudasep, and runs both.

    values.py [--seeds FIRST-LAST] [--arch sm_NN] [--recorder FOLDER] [--keep FOLDER]
              [--host COMMAND]... [--controls N]

Each program has one right output. cudasep must print it wherever nvcc does. Elsewhere it may also refuse the link or
fail a call, and it may never print a wrong value. What it links, `cudasep check` must pass.
With --recorder, the folder that tests/recorder/build filled, the programs run with no GPU.
"""

import argparse
import hashlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

POOL = Path(__file__).resolve().parent / "pool"
# The tool that compiles, whether there is a separate device link, and the host link.
ROUTES = {
    "nvcc": ("nvcc", True, ["g++"]),
    "one-step": ("cudasep-cc", False, ["cudasep-cc"]),
    "bare-dlink": ("cudasep-cc", True, ["g++"]),
    "dlink-and-link": ("cudasep-cc", True, ["cudasep-link", "g++"]),
    "link-alone": ("nvcc", False, ["cudasep-link", "g++"]),
    "relink": ("nvcc", True, ["cudasep-link", "g++"]),
}
HOSTS = [
    "g++ -O0",
    "g++ -O2",
    "g++ -O2 -ffunction-sections -fdata-sections",
    "g++ -O2 -mcmodel=large",
    "g++ -O2 -pg",
    "g++ -O2 -mtls-dialect=gnu2",
    "g++ -O2 -fno-plt",
    "g++ -O2 -fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk",
    "clang++ -O0",
    "clang++ -O2 -fsemantic-interposition -fbasic-block-sections=all",
]
# For the seeds above 1000.
RARER_HOSTS = [
    "g++ -O1",
    "g++ -O2 -flto",
    "g++ -O2 -flto -ffat-lto-objects",
    "g++ -O3",
    "g++ -Os",
    "g++ -Og",
    "g++ -O2 -fstack-protector-all",
    "g++ -O2 -finstrument-functions",
    "g++ -O2 -fno-semantic-interposition",
    "g++ -O0 -mcmodel=large",
    "g++ -O0 -mtls-dialect=gnu2",
    "g++ -O2 -ftls-model=initial-exec",
    "g++ -O2 -fno-inline",
    "g++ -O3 -march=native -fpatchable-function-entry=8,3",
    "g++ -Os -mtls-dialect=gnu2 -fno-plt",
    "g++ -O2 -mcmodel=medium -fzero-call-used-regs=all",
]
BINDABLE_FLAGS = ["global", "inline", "static", "thread", "atomic", "once"]
OUTSIDE_FLAGS = ["heap", "heap_once", "outside"]
IDIOMS = ["guard"] * 6 + ["started_once"] * 2
IDIOMS += ["setter", "default_first", "counter", "host_counter", "global_object"]
IDIOMS += ["header_counter", "header_setter", "override"]


@dataclass
class Program:
    idiom: str
    route: str
    host: str
    rdc: bool
    hidden: bool
    runtime: str
    layout: (
        str  # linked, in-program (the program holds b's objects), or the flags with which plugins are opened
    )
    archive: bool
    calls: str
    load_order: str
    space: str
    setter: str
    flag: str
    own_kernels: bool

    @property
    def plugins(self) -> bool:
        return self.layout.startswith("RTLD")

    @property
    def one_scope(self) -> bool:
        return not self.hidden and self.layout != "RTLD_LOCAL"

    @property
    def link_sees_both(self) -> bool:
        return not self.plugins and self.route != "bare-dlink"


def draw(seed: int, hosts: list[str]) -> Program:
    """Leaves out what docs/binding.md lists under the limits: those need a link that sees both libraries."""
    choice = random.Random(seed).choice
    while True:
        it = Program(
            idiom=choice(IDIOMS),
            route=choice(list(ROUTES)[1:]),
            host=choice(hosts),
            rdc=choice([True, True, False]),
            hidden=choice([False, False, False, True]),
            runtime=choice(["shared", "static"]),
            layout=choice(["linked", "linked", "in-program", "RTLD_GLOBAL", "RTLD_LOCAL"]),
            archive=choice([False, True]),
            calls=choice(["ab", "ba"]),
            load_order=choice(["ab", "ba"]),
            space=choice(["__constant__", "__device__"]),
            setter=choice(["upload", "upload", "upload", "stream", "kernel", "address"]),
            flag=choice(BINDABLE_FLAGS + OUTSIDE_FLAGS),
            own_kernels=choice([False, True]),
        )
        it.own_kernels &= it.rdc
        if it.idiom not in ("guard", "started_once"):
            it.flag = "object" if it.idiom == "global_object" else "none"
        if it.setter == "kernel":
            it.space = "__device__"
        is_covered = it.link_sees_both or not needs_link_that_sees_both(it)
        can_override = it.layout == "linked" and keeps_calls(it.host)
        if is_covered and (it.idiom != "override" or can_override):
            return it


def keeps_calls(host: str) -> bool:
    """Whether a library's calls of its own functions can be overridden at all."""
    if host.startswith("clang"):
        return "-O0" in host or "-fsemantic-interposition" in host
    return "-fno-semantic-interposition" not in host


def needs_link_that_sees_both(it: Program) -> bool:
    if it.idiom == "override" or (it.idiom == "header_setter" and not it.rdc):
        return True
    if it.idiom not in ("guard", "started_once"):
        return False
    can_follow = it.rdc and it.setter in ("upload", "stream")
    return not can_follow and (it.rdc or not it.one_scope)


def expected(it: Program) -> list[int]:
    first, second = (10 * (1 + "ab".index(library)) for library in it.calls)
    one_state = it.one_scope and not it.rdc
    return {
        "guard": [7, 7, 7],
        "started_once": [7, 7 if it.one_scope else 0, 7],
        "setter": [first, second, first],
        "default_first": [first, 100 * first + second, 100 * second + first]
        if one_state
        else [first, second, 101 * first],
        "counter": [1, 2, 3] if one_state else [1, 1, 2],
        "host_counter": [1, 2, 3] if it.one_scope else [1, 1, 2],
        # A plugin that is opened later constructs the object anew.
        "global_object": [17, 27, 37] if it.one_scope and not it.plugins else [17, 17, 27],
        "header_counter": [1, 2, 3] if it.one_scope else [1, 1, 2],
        "header_setter": [first, second, first],
        "override": [60, 60, 60],
    }[it.idiom]


class Refused(Exception):
    pass


class Builder:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.locks: dict[str, threading.Lock] = {}
        self.libraries = Path(shutil.which("nvcc") or "nvcc").resolve().parent.parent / "lib64"
        if not self.libraries.exists():
            self.libraries = self.libraries.with_name("lib")

    def compiled(self, source: str, command: list[str]) -> str:
        """Each module of the pool is compiled once for each command."""
        key = hashlib.sha256(repr([source, command]).encode()).hexdigest()[:12]
        output = self.folder / f"{Path(source).stem}-{key}.o"
        with self.locks.setdefault(key, threading.Lock()):
            if not output.exists():
                subprocess.run([*command, str(POOL / source), "-o", output], check=True)
        return str(output)

    def objects(self, it: Program, tool: str) -> dict[str, list[str]]:
        visibility = "-fvisibility=" + ("hidden" if it.hidden else "default")
        level = "-O0" if "-O0" in it.host else "-O2"
        device = [tool, f"-arch={self.options.arch}", "-std=c++17", level, "-dc" if it.rdc else "-c"]
        device += ["-w", "-Xcompiler", f"-fPIC,{visibility}"]
        host = [*it.host.split(), "-std=c++17", "-w", "-c", "-fPIC", visibility, f"-DSET=set_by_{it.setter}"]
        objects: dict[str, list[str]] = {"common": []}
        if not it.idiom.startswith("header"):
            options = [f"-DSPACE={it.space}", *["-DKERNEL_SETS"] * (it.setter == "kernel")]
            objects["common"] = [
                self.compiled("common.cu", device + options),
                self.compiled("support.cpp", [*host, f"-DFLAG_{it.flag}"]),
            ]
        for number, name in enumerate("ab", 1):
            own = [f"-DLIBRARY={name}", f"-DNUMBER={number}"]
            read = f"own_read_{name}" if it.own_kernels else "common_read"
            starter = 1 + "ab".index(it.calls[0])
            entry = [f"-DIDIOM_{it.idiom}", f"-DREAD={read}", f"-DSTARTER={starter}"]
            objects[name] = [self.compiled("entry.cpp", host + own + entry)]
            if it.idiom.startswith("header"):
                options = ["-DOWN_KERNEL"] * (it.idiom == "header_setter")
                objects[name].append(self.compiled("header.cu", device + own + options))
            elif it.own_kernels:
                objects[name].append(self.compiled("own.cu", [*device, *own, f"-DSPACE={it.space}"]))
        return objects

    def link(
        self, it: Program, route: str, work: Path, output: str, device: list[str], rest: list[str]
    ) -> None:
        tool, has_device_link, linker = ROUTES[route]
        arch = f"-arch={self.options.arch}"
        steps = []
        if has_device_link and device and (it.rdc or route != "nvcc"):
            flags = "-fPIC,-fvisibility=" + ("hidden" if it.hidden else "default")
            steps.append([tool, arch, "-dlink", "-Xcompiler", flags, *device, "-o", f"{output}.o"])
            device = [f"{output}.o", *device]
        if linker == ["cudasep-cc"]:
            runtime = [arch, "-cudart", it.runtime]
        else:
            runtime = [f"-L{self.libraries}", "-lcudart" if it.runtime == "shared" else "-lcudart_static"]
        if self.options.recorder and it.runtime == "static" and device:
            runtime += (self.options.recorder / "link-flags").read_text().split()
        steps.append(
            [*linker, *device, *rest, "-Wl,-rpath-link,.", *runtime, "-ldl", "-lpthread", "-o", output]
        )
        for step in steps:
            with open(work / "commands", "a") as log:
                print(*step, file=log)
            done = subprocess.run(
                step, cwd=work, check=False, capture_output=True, text=True, env=self.environment()
            )
            if done.returncode:
                raise Refused(done.stderr)

    def build(self, it: Program, route: str, work: Path) -> None:
        objects = self.objects(it, ROUTES[route][0])
        common = objects["common"]
        if it.archive and common:
            subprocess.run(["ar", "rcs", "libcommon.a", *common], cwd=work, check=True)
            common = ["libcommon.a"]
        context = self.compiled("context.cpp", ["g++", "-shared", "-fPIC", "-Wl,-soname,libcontext.so"])
        (work / "libcontext.so").symlink_to(context)
        libraries = "a" if it.layout == "in-program" else it.load_order
        for name in libraries:
            self.link(
                it, route, work, f"lib{name}.so", objects[name] + common, ["-shared", "-L.", "-lcontext"]
            )
        main = ["g++", "-c", f"-DIDIOM_{it.idiom}", f"-DFIRST={it.calls[0]}", f"-DSECOND={it.calls[1]}"]
        main += [f"-DPLUGINS={it.layout}"] * it.plugins + ["-flto"] * ("-flto" in it.host)
        rest = [
            self.compiled("main.cpp", main),
            "-L.",
            *(f"-l{name}" for name in libraries if not it.plugins),
        ]
        held = objects["b"] + common if it.layout == "in-program" else []
        self.link(it, route, work, "main", held, [*rest, "-lcontext"])

    def environment(self) -> dict[str, str]:
        return {
            **os.environ,
            "LD_LIBRARY_PATH": f".:{self.libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        }

    def outcome(self, it: Program, route: str, work: Path) -> tuple[str, str]:
        """One of right, wrong, failed and refused, and what was printed."""
        work.mkdir(parents=True)
        try:
            self.build(it, route, work)
        except Refused as error:
            return "refused", str(error)
        environment = self.environment()
        if self.options.recorder:
            environment |= {
                "LD_PRELOAD": str(self.options.recorder / "recorder.so"),
                "RECORDER_LOG": "events",
            }
        run = subprocess.run(
            ["./main"], cwd=work, env=environment, check=False, capture_output=True, text=True, timeout=120
        )
        if run.stdout.split() == [str(value) for value in expected(it)] and not run.returncode:
            return "right", run.stdout
        return "failed" if run.returncode or "-" in run.stdout else "wrong", run.stdout

    def check(self, it: Program, work: Path) -> str:
        plugins = [f"lib{name}.so" for name in it.calls if it.plugins]
        command = ["cudasep", "check", "--warn", *["--local"] * (it.layout == "RTLD_LOCAL"), "main", *plugins]
        return subprocess.run(
            command, cwd=work, env=self.environment(), check=False, capture_output=True, text=True
        ).stderr

    def judge(self, seed: int) -> tuple[str, str, bool]:
        hosts = self.options.host or (HOSTS if seed <= 1000 else RARER_HOSTS)
        it, work = (
            draw(seed, [host for host in hosts if shutil.which(host.split()[0])]),
            self.folder / str(seed),
        )
        with_cudasep, said = self.outcome(it, it.route, work / "cudasep")
        if with_cudasep == "right" and (said := self.check(it, work / "cudasep")):
            with_cudasep = "false alarm"
        needs_control = with_cudasep != "right" or seed % self.options.controls == 0
        with_nvcc = self.outcome(it, "nvcc", work / "nvcc")[0] if needs_control else "not run"
        names_cure = with_cudasep == "refused" and "would give wrong results" in said
        is_sound = with_cudasep == "right" or (
            with_nvcc != "right" and (names_cure or with_cudasep == "failed")
        )
        if not is_sound:
            print(
                f"seed {seed}: nvcc {with_nvcc}, cudasep {with_cudasep}; want {expected(it)}, got {said[:300]}"
            )
            print(" ", *vars(it).values(), flush=True)
        elif not self.options.keep:
            shutil.rmtree(work)
        return with_nvcc, with_cudasep, is_sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", default="1-1000")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--recorder", type=lambda path: Path(path).resolve())
    parser.add_argument(
        "--keep", type=lambda path: Path(path).resolve(), help="build there, and keep the files"
    )
    parser.add_argument(
        "--host", action="append", help="draw from these host commands, and not the usual ones"
    )
    parser.add_argument(
        "--controls", type=int, default=1, help="where cudasep is right, build only every Nth with nvcc"
    )
    options = parser.parse_args()
    first, last = map(int, options.seeds.split("-"))
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        results = list(pool.map(Builder(options, folder).judge, range(first, last + 1)))
    for (with_nvcc, with_cudasep, _), count in sorted(Counter(results).items()):
        print(f"nvcc {with_nvcc}, cudasep {with_cudasep}: {count}")
    faults = sum(not is_sound for _, _, is_sound in results)
    print(f"{len(results)} programs, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

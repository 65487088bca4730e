#!/usr/bin/env python3
"""Edits a project at random, and checks after each edit that an incremental build equals one with an empty cache.

    soak.py [--rounds N] [--seed N] [--builders N] FOLDER SOURCE... [-- FLAG...]

Each builder has its own copy of FOLDER, and all share one cache. A round changes one source, its header, its flags or its
environment, or goes back to an earlier state. Some builds are killed halfway, and then run again. The host compiler is a
wrapper that, as Spack's does, adds flags from the environment only when it compiles.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

WRAPPER = """#!/bin/sh
for word; do case $word in -v | -E | --version) exec g++ "$@" ;; esac; done
exec g++ $SITE_FLAGS "$@"
"""
FLAGS = ["", "-O2", "-g", "-lineinfo", "-Xcompiler=-Werror=sign-compare", "-use_fast_math", "-MD", "-DNDEBUG"]
SITE_FLAGS = ["", "-funsigned-char", "-g", "-O1", "-DSITE=2", "-Wsign-compare", "-fstack-usage"]


@dataclass(frozen=True)
class State:
    """What is added to one source, and how it is compiled."""

    kernel: int = 0
    kernel_lines: int = 0
    host: int = 0
    lines_before: int = 0
    header: int = 0
    is_system_header: bool = True
    header_folder: str = "one"  # on CPATH
    flags: str = ""
    site_flags: str = ""


def changed(state: State, draw: random.Random) -> State:
    number = draw.randrange(4)
    return draw.choice(
        [
            replace(state, kernel=number),
            replace(state, kernel=number, kernel_lines=draw.randrange(3)),
            replace(state, host=number),
            replace(state, lines_before=number),
            replace(state, header=number),
            replace(state, is_system_header=not state.is_system_header),
            replace(state, header_folder=draw.choice(["one", "two"])),
            replace(state, flags=draw.choice(FLAGS)),
            replace(state, site_flags=draw.choice(SITE_FLAGS)),
        ]
    )


class Builder:
    def __init__(self, options: argparse.Namespace, root: Path, number: int) -> None:
        self.options, self.root, self.folder = options, root, root / str(number)
        self.draw = random.Random(f"{options.seed} {number}")
        self.counts: Counter[str] = Counter()
        shutil.copytree(options.folder, self.folder)
        self.histories = [[State()] for _ in options.sources]

    def write(self, index: int, state: State) -> None:
        source = self.options.sources[index]
        for factor, name in enumerate(["one", "two"], 1):
            (self.folder / name).mkdir(exist_ok=True)
            (self.folder / name / "soak.h").write_text(
                "#pragma GCC system_header\n" * state.is_system_header
                + f"static inline bool soak_less(int a, unsigned b) {{ return a < b * {factor} + {state.header}; }}\n"
            )
        (self.folder / source).write_text(
            "\n" * state.lines_before
            + (self.options.folder / source).read_text()
            + f"\n#include <soak.h>\n__global__ void soak_kernel{index}(float *p) {{"
            + "\n" * state.kernel_lines
            + f" *p = *p / 3 + {state.kernel}; }}\n"
            + f"int soak_host{index}(char c) {{ soak_kernel{index}<<<1, 1>>>(0); "
            + f"return soak_less(c, {state.host}); }}\n"
        )

    def start(self, command: list[str], state: State, cache: Path) -> subprocess.Popen[str]:
        settings = {
            "CUDASEP_INCREMENTAL": "1",
            "CUDASEP_CACHE": str(cache),
            "SITE_FLAGS": state.site_flags,
            "CPATH": state.header_folder,
            "TMPDIR": str(self.root),
        }
        return subprocess.Popen(
            ["cudasep-cc", "-ccbin", str(self.root / "c++"), "-fPIC", *self.options.flags, *command],
            cwd=self.folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def outcome(self, command: list[str], state: State, cache: Path) -> tuple[int, str, bytes]:
        process = self.start(command, state, cache)
        lines = process.communicate()[0].splitlines()
        self.counts["steps from the cache"] += sum(
            line.endswith(("o came from the cache", "n came from the cache")) for line in lines
        )
        messages = "\n".join(line for line in lines if not line.startswith("cudasep-cc: "))
        return (
            process.returncode,
            messages,
            b"" if process.returncode else (self.folder / command[-1]).read_bytes(),
        )

    def compare(self, command: list[str], state: State) -> bool:
        """Says whether the command succeeded."""
        if self.draw.random() < 0.15:
            process = self.start(command, state, self.root / "cache")
            time.sleep(self.draw.random() * (1.5 if "-dc" in command else 0.15))
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            self.counts["killed"] += process.returncode == -signal.SIGKILL
        command = ["--cudasep-explain", *command]
        with tempfile.TemporaryDirectory(dir=self.root) as empty:
            warm, cold = (
                self.outcome(command, state, self.root / "cache"),
                self.outcome(command, state, Path(empty)),
            )
        if warm != cold:
            self.counts["differences"] += 1
            print(
                f"{self.folder.name}: {command} with {state}\n  warm: {warm[:2]}\n  cold: {cold[:2]}",
                flush=True,
            )
        self.counts["failed as a cold build does"] += cold[0] != 0
        return cold[0] == 0

    def compile(self, index: int, state: State) -> bool:
        self.write(index, state)
        source = self.options.sources[index]
        return self.compare([*state.flags.split(), "-x", "cu", "-dc", source, "-o", f"{index}.o"], state)

    def run(self, rounds: int) -> Counter[str]:
        for index, history in enumerate(self.histories):
            if not self.compile(index, history[0]):
                sys.exit(f"{self.options.sources[index]} does not compile")
        for _ in range(rounds):
            index = self.draw.randrange(len(self.histories))
            history = self.histories[index]
            history.append(
                self.draw.choice(history) if self.draw.random() < 0.15 else changed(history[-1], self.draw)
            )
            if self.compile(index, history[-1]):
                objects = [f"{number}.o" for number in range(len(self.histories))]
                self.compare(["-shared", *objects, "-o", "libsoak.so"], history[-1])
            self.counts["rounds"] += 1
        return self.counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300, help="of all builders together")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--builders", type=int, default=2)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("sources", nargs="+")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:end], argparse.Namespace(flags=sys.argv[end + 1 :]))
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(options.builders) as pool:
        root = Path(temporary)
        (root / "c++").write_text(WRAPPER)
        (root / "c++").chmod(0o755)
        builders = [Builder(options, root, number) for number in range(options.builders)]
        counts = sum(
            pool.map(lambda it: it.run(options.rounds // options.builders), builders), Counter[str]()
        )
    for name in ["rounds", "steps from the cache", "killed", "failed as a cold build does", "differences"]:
        print(f"{name}: {counts[name]}")
    return 1 if counts["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())

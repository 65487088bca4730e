#!/usr/bin/env python3
"""Draws layouts of joined libraries from joined/, and orders of opening and calling them.

    joined.py [--seeds FIRST-LAST] [--arch sm_NN] [--recorder FOLDER]

Each run must print what the same calls print when nvcc links all the sources into one file.
With --recorder, the folder that tests/recorder/build filled, they run with no GPU, on two devices and no threads.
The ways to launch and to write, green contexts, -dlto and the driver's settings are drawn only on a GPU.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

POOL = Path(__file__).resolve().parent / "joined"
LIBRARIES = ["core", "pa", "pb", "pc"]
CALLS = {
    "basics": ["count", "count", "scale", "upload", "upload", "raise", "level"],
    "common": ["tally"],
    "inline": ["ticket"],
    "virtual": ["make", "ask", "ask", "weigh"],
    "tables": ["pick", "sum", "step", "recall"],
    "hook": ["hook", "call", "call", "shift"],
}
FEATURES = [
    ("basics",),
    ("basics", "common", "inline", "tables"),
    ("basics", "virtual", "hook"),
    tuple(CALLS),
]
BATCH_SIZE = 50
ROUTES = ["one-step", "bare-dlink", "link"]


@dataclass(frozen=True)
class Library:
    name: str
    features: tuple[str, ...]
    route: str
    has_lto: bool


def draw_libraries(rng: random.Random, on_recorder: bool) -> list[Library]:
    share_with_lto = 0 if on_recorder else rng.choice([0, 0.5, 1])
    libraries: list[Library] = []
    for name in LIBRARIES:
        kind = rng.randrange(len(FEATURES))
        route = ROUTES[(kind + len(libraries)) % len(ROUTES)]
        libraries.append(Library(name, FEATURES[kind], route, rng.random() < share_with_lto))
    return libraries


def draw_interlude(rng: random.Random, steps: list[str], on_recorder: bool) -> list[str]:
    """What happens between two calls."""
    if rng.random() < (0.03 if on_recorder else 0.004) and "green" not in steps:
        return ["reset"]
    if on_recorder:
        return [f"device={rng.randrange(2)}"] * (rng.random() < 0.06) + [f"write={rng.randrange(2)}"]
    if rng.random() < 0.03:  # threads would spoil each other's captures
        return ["launch=0", *(f"&{name}" for name in rng.choices(LIBRARIES, k=4)), "wait"]
    if rng.random() < 0.004:
        return ["green"]
    return [f"launch={rng.randrange(6)}", f"write={rng.randrange(5)}"] * (rng.random() < 0.5)


def draw(seed: int, on_recorder: bool) -> tuple[list[Library], list[str], dict[str, str]]:
    rng = random.Random(seed)
    libraries = draw_libraries(rng, on_recorder)
    steps = rng.choice([[], [], ["start"], [f"+{name}" for name in rng.sample(LIBRARIES, rng.randint(1, 4))]])
    order = rng.sample(libraries, len(libraries))
    for turn in range(24):
        library = rng.choice(order[: 1 + turn // 5])
        call = rng.choice(CALLS[rng.choice(library.features)])
        # A reset ends the life of managed memory.
        if call not in ("level", "raise") or "reset" not in steps:
            steps.append(f"{library.name}_{call}={rng.randint(1, 9)}")
        steps += draw_interlude(rng, steps, on_recorder)
    settings = {"GLOBAL": "1"} if rng.random() < 0.3 else {}
    if not on_recorder and rng.random() < 0.06:
        settings |= rng.choice([{"CUDA_FORCE_PTX_JIT": "1"}, {"CUDA_MODULE_LOADING": "EAGER"}])
    return libraries, steps, settings


class Builder:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.locks: dict[str, threading.Lock] = {}
        toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parent.parent
        libraries = toolkit / ("lib64" if (toolkit / "lib64").exists() else "lib")
        self.runtime = [f"-I{toolkit}/include", f"-L{libraries}", "-lcudart", "-ldl", "-lpthread"]
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": f".:{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}",
            "CUDASEP_ROLE": "joined",
            "CUDASEP_CACHE": str(folder / "cache"),
        }

    def made(self, name: str, *command: str) -> str:
        """Each file is made once, for all the seeds."""
        output = self.folder / name
        with self.locks.setdefault(name, threading.Lock()):
            if not output.exists():
                subprocess.run([*command, "-o", output], check=True, env=self.environment)
        return str(output)

    def compiled(self, name: str, source: str, *flags: str) -> str:
        command = [
            "cudasep-cc",
            f"-arch={self.options.arch}",
            "-w",
            "-dc",
            "-fPIC",
            "-Xcompiler=-fno-gnu-unique",  # or libone.so could not be unloaded
            *flags,
            str(POOL / source),
        ]
        return self.made(f"{name}.o", *command)

    def objects(self, name: str, features: tuple[str, ...], has_lto: bool) -> list[str]:
        lto = ["-dlto"] * has_lto
        own = [f"-DLIBRARY={name}", f"-DNUMBER={1 + LIBRARIES.index(name)}", *lto]
        own += ["-Xcompiler=-fvisibility=hidden"] * (name == "pb")
        objects = [
            self.compiled(f"{name}-{it}-{has_lto}", "user.cu", *own, f"-DFEATURE_{it}") for it in features
        ]
        if name == "core":
            objects.append(self.compiled(f"core-{has_lto}", "core.cu", *lto))
        return objects + [self.compiled("common", "common.cu")] * ("common" in features)

    def linked(self, it: Library) -> str:
        """A plugin is linked against a core with its own -dlto flag, and may be run with another."""
        name = f"{it.name}-{'-'.join(it.features)}-{it.route}-{it.has_lto}"
        objects = self.objects(it.name, it.features, it.has_lto)
        if it.name != "core":
            objects.append(self.linked(Library("core", FEATURES[0], ROUTES[0], it.has_lto)))
        shared = ["-shared", *objects, "-Xlinker", f"-soname=lib{it.name}.so"]
        if it.route == "one-step":
            return self.made(f"{name}.so", "cudasep-cc", "-cudart", "shared", *shared)
        if it.route == "link":
            return self.made(f"{name}.so", "cudasep-link", "g++", *shared, *self.runtime)
        device_link = self.made(f"{name}.dlink.o", "cudasep-cc", "-dlink", *objects)
        return self.made(f"{name}.so", "g++", device_link, *shared, *self.runtime)

    def one_library(self) -> str:
        objects = dict.fromkeys(it for name in LIBRARIES for it in self.objects(name, tuple(CALLS), False))
        flags = [f"-arch={self.options.arch}", "-cudart", "shared", "-Xcompiler=-fPIC", "-shared"]
        # Beside a host object nvlink drops nothing. Otherwise it would merge the libraries' equal constants.
        host = self.made("host.o", "cc", "-x", "c", "-c", "/dev/null")
        return self.made("libone.so", "nvcc", *flags, *objects, host)

    def output(self, command: list[str], work: Path, settings: dict[str, str]) -> str:
        """Anything but the results shows after a line break."""
        if self.options.recorder:
            settings = settings | {
                "LD_PRELOAD": str(self.options.recorder / "recorder.so"),
                "RECORDER_LOG": "events",
            }
        run = subprocess.run(
            ["timeout", "120", *command],
            cwd=work,
            env=self.environment | settings,
            check=False,
            capture_output=True,
            text=True,
        )
        return run.stdout + (
            f"\nstatus {run.returncode} {run.stderr[:600]}" if run.returncode or run.stderr else ""
        )

    def expected(self, seeds: range) -> list[str]:
        """A GPU takes long to make a context, so there one process serves all the seeds."""
        self.one_library()
        program = self.made("one", "cc", "-DLINKED", str(POOL / "steps.c"), *self.runtime)
        lists = [draw(seed, bool(self.options.recorder))[1] for seed in seeds]
        if self.options.recorder:
            return [self.output([program, *steps], self.folder, {}) for steps in lists]
        same_effect = {"reset": "unload", "green": "start"}
        words = [same_effect.get(step, step) for steps in lists for step in [*steps, "end"]]
        lines = self.output([program, *words], self.folder, {}).split("\n")
        return lines[:-1] if len(lines) == len(seeds) + 1 else [f"- {lines[-2:]}"] * len(seeds)

    def judge(self, seed: int, wanted: str) -> bool:
        libraries, steps, settings = draw(seed, bool(self.options.recorder))
        work = self.folder / str(seed)
        work.mkdir()
        for library in libraries:
            (work / f"lib{library.name}.so").symlink_to(self.linked(library))
        got = self.output(
            [self.made("steps", "cc", str(POOL / "steps.c"), *self.runtime), *steps], work, settings
        )
        is_right = got == wanted and "-" not in wanted and "\n" not in wanted
        if not is_right:
            layout = [f"{len(it.features)}{'-dlto' * it.has_lto}" for it in libraries]
            print(f"seed {seed}:", *layout, *settings, *steps, f"\n  want {wanted}\n  got  {got}", flush=True)
        return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", default="1-1000")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--recorder", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    first, last = map(int, options.seeds.split("-"))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        builder, seeds, results = Builder(options, Path(folder)), range(first, last + 1), []
        libraries = {library for seed in seeds for library in draw(seed, bool(options.recorder))[0]}
        list(pool.map(builder.linked, libraries))
        batches = [seeds[start : start + BATCH_SIZE] for start in range(0, len(seeds), BATCH_SIZE)]
        wanted = [line for lines in pool.map(builder.expected, batches) for line in lines]
        for is_right in pool.map(builder.judge, seeds, wanted):
            results.append(is_right)
            if len(results) % 100 == 0:
                print(f"{len(results)} of {len(seeds)}", file=sys.stderr, flush=True)
    print(f"{len(results)} runs, {results.count(False)} faults")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Writes programs of one to three private libraries from a grammar, and judges cudasep's build of each by three of nvcc's.

    judge.py [--seeds FIRST-LAST] [--arch sm_NN] [--recorder FOLDER] [--keep FOLDER]

The references are plain (as written), isolated (hidden symbols and -Bsymbolic) and one program (every source once).
  rule 1   With no rivals, where plain has no error: plain's output and device images, and no message.
  rule 2   Where plain and isolated agree with no error: that output.
  rule 3   Otherwise isolated's or one program's, or cudasep stops. Code without -rdc may also keep plain's.
An output is "mixed" if each of its values is one of those two, but not all are from the same. It is "told" if it is wrong
where no link saw both sides, and `cudasep check` names a fault of that program. It is "as plain" if it is plain's.

Twenty programs in a row share a layout, and are built into the same files. With --recorder, the folder that
tests/recorder/build filled, they run with no GPU.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from builds import Batch, Stopped
from grammar import Program
from layout import MAIN, draw_layout

BATCH_SIZE = 20
FAULTS = ("wrong", "wrongly stopped")
Output = list[str]


@dataclass
class Verdict:
    rule: int
    outcome: str


def has_error(output: Output) -> bool:
    return "error" in output or output[-1:] != ["end"]


def run_programs(batch: Batch, work: Path) -> dict[int, Output]:
    """After a crash, the rest run in a new process."""
    environment = batch.environment()
    if batch.recorder:
        environment |= {"LD_PRELOAD": str(batch.recorder / "recorder.so"), "RECORDER_LOG": "/dev/null"}
    seeds = [program.seed for program in batch.programs]
    outputs: dict[int, Output] = {}
    while seeds:
        command = ["timeout", "60", "./main", *map(str, seeds)]
        done = subprocess.run(command, cwd=work, env=environment, check=False, capture_output=True, text=True)
        lines = [line.split()[1:] for line in done.stdout.splitlines() if re.match(r"\d+:", line)]
        outputs |= dict(zip(seeds, lines or [[] for _ in seeds]))
        seeds = [seed for seed in seeds if seed not in outputs]
    return outputs


def blamed_seeds(batch: Batch, work: Path) -> set[int]:
    """Those whose names are in a fault of check's. A fault that names none is everyone's."""
    layout = batch.layout
    plugins = [f"lib{name}.so" for name in layout.libraries if layout.plugins]
    command = ["cudasep", "check", "--json", *["--local"] * ("LOCAL" in layout.scope), MAIN, *plugins]
    report = subprocess.run(
        command, cwd=work, env=batch.environment(), check=False, capture_output=True, text=True
    )
    blamed: set[int] = set()
    for finding in json.loads(report.stdout)["findings"]:
        named = {int(seed) for seed in re.findall(r"P(\d+)[nz]", json.dumps(finding))}
        if finding["severity"] == "fault":
            blamed |= named or {program.seed for program in batch.programs}
    return blamed


def is_refused(batch: Batch, work: Path, accepted: list[str]) -> bool:
    """Links the program, which is told to accept the faults of these symbols."""
    try:
        batch.build_main(work, [f"--cudasep-share={pattern}" for pattern in accepted])
    except Stopped as stop:
        if "would give wrong results" not in str(stop):
            raise
        return True
    return False


def build_with_cudasep(batch: Batch) -> tuple[Path, set[int], set[int]]:
    """Returns the folder, the seeds that check blames, and those for whose sake the link is refused."""
    work, seeds = batch.build_libraries("cudasep"), [program.seed for program in batch.programs]
    if not is_refused(batch, work, []):
        return work, blamed_seeds(batch, work), set()
    batch.build_main(work, ["--cudasep-bind=registration"])
    blamed = blamed_seeds(batch, work)
    refused = {
        seed
        for seed in blamed
        if is_refused(batch, work, [f"*P{other}[nz]*" for other in seeds if other != seed])
    }
    batch.build_main(
        work, ["--cudasep-bind=registration" if batch.layout.main_has_device_code else "--cudasep-share=*"]
    )
    return work, blamed, refused


def have_same_images(batch: Batch) -> bool:
    def image(build: str, library: str) -> bytes:
        path = batch.folder / build / f"lib{library}.so"
        subprocess.run(["objcopy", "-O", "binary", "-j", ".nv_fatbin", path, f"{path}.image"], check=True)
        return Path(f"{path}.image").read_bytes()

    # Without a device link on its line, cudasep-link makes one that nvcc has no equal of.
    is_comparable = batch.layout.rdc and batch.layout.route != "link-alone"
    return not is_comparable or all(
        image("plain", it) == image("cudasep", it) for it in batch.layout.libraries
    )


def is_mixture(got: Output, references: list[Output]) -> bool:
    """A value belongs to a site, and to the number of that site's visit."""

    def values(output: Output) -> set[tuple[str, int]]:
        sites = [word.split("=")[0] for word in output]
        return {(word, sites[:at].count(sites[at])) for at, word in enumerate(output)}

    return values(got) <= set().union(*map(values, references))


def judge_program(
    program: Program, outputs: dict[str, Output], stopped: bool, blamed: bool, unchanged: bool
) -> Verdict:
    got, plain, isolated = outputs["cudasep"], outputs["plain"], outputs["isolated"]
    if not has_error(plain) and (not program.may_have_rivals or plain == isolated):
        rule = 2 if program.may_have_rivals else 1
        if stopped:
            return Verdict(rule, "wrongly stopped")
        if got != plain or (rule == 1 and not unchanged):
            return Verdict(rule, "wrong")
        return Verdict(rule, "right")
    references = [isolated, outputs["one-program"]] + [plain] * (not program.layout.rdc)
    if stopped:
        return Verdict(3, "refused")
    if got in references:
        return Verdict(3, "right")
    if has_error(outputs["one-program"]):
        return Verdict(0, "no reference")
    if has_error(got):
        return Verdict(3, "failed a call")
    if blamed:
        return Verdict(3, "told")
    if got == plain:
        return Verdict(3, "as plain")
    return Verdict(3, "mixed" if is_mixture(got, references) else "wrong")


def judge_batch(seeds: list[int], folder: Path, options: argparse.Namespace) -> list[Verdict]:
    layout = draw_layout(seeds[0] // BATCH_SIZE)
    batch = Batch(
        layout,
        [Program(seed, layout) for seed in seeds],
        folder / str(seeds[0]),
        options.arch,
        options.recorder,
    )
    try:
        works = [batch.build_libraries("plain"), batch.build_libraries("isolated")]
        for work in works:
            batch.build_main(work, [])
        works.append(batch.build_one_program())
    except Stopped as stop:
        print(
            f"seeds {seeds[0]}-{seeds[-1]}: a reference does not build: {str(stop)[:300]}\n  {layout}",
            flush=True,
        )
        return [Verdict(0, "no reference")] * len(seeds)
    try:
        work, blamed, refused = build_with_cudasep(batch)
    except Stopped as stop:
        print(
            f"seeds {seeds[0]}-{seeds[-1]}: cudasep does not build them: {str(stop)[:300]}\n  {layout}",
            flush=True,
        )
        return [Verdict(0, "wrongly stopped")] * len(seeds)
    results = {it.name: run_programs(batch, it) for it in [*works, work]}
    same_images = have_same_images(batch)
    verdicts, report = [], []
    for program in batch.programs:
        outputs = {name: result[program.seed] for name, result in results.items()}
        unchanged = same_images and not re.search(f"P{program.seed}[nz]", batch.warnings)
        verdicts.append(
            judge_program(program, outputs, program.seed in refused, program.seed in blamed, unchanged)
        )
        if verdicts[-1].outcome in FAULTS or verdicts[-1].outcome in options.show:
            report.append(
                f"seed {program.seed}: rule {verdicts[-1].rule}, {verdicts[-1].outcome}"
                + ", other images" * (not same_images)
            )
            report += [f"  {name:12}{' '.join(output)}" for name, output in outputs.items()]
    if report:
        print(layout, *report, sep="\n", flush=True)
    elif not options.keep:
        shutil.rmtree(batch.folder)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", default="0-1999")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--recorder", type=lambda path: Path(path).resolve())
    parser.add_argument(
        "--keep", type=lambda path: Path(path).resolve(), help="build there, and keep the files"
    )
    parser.add_argument(
        "--show", action="append", default=[], help="also print the programs with this outcome"
    )
    options = parser.parse_args()
    first, last = map(int, options.seeds.split("-"))
    batches: dict[int, list[int]] = {}
    for seed in range(first, last + 1):
        batches.setdefault(seed // BATCH_SIZE, []).append(seed)
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [
            pool.submit(judge_batch, seeds, options.keep or Path(temporary), options)
            for seeds in batches.values()
        ]
        counts = Counter((verdict.rule, verdict.outcome) for job in jobs for verdict in job.result())
    for (rule, outcome), count in sorted(counts.items()):
        print(f"{f'rule {rule}' if rule else 'build'}, {outcome}: {count}")
    faults = sum(count for (_, outcome), count in counts.items() if outcome in FAULTS)
    print(f"{sum(counts.values())} programs, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

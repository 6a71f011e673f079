"""Runs clang-tidy for scripts/lint, on many files at a time.

Most of a run goes on parsing library headers, so files that are compiled alike are joined into a
batch. Their text is joined, because several checks and warnings ignore code that is only included.
Joining can cause false findings, so a file that has a finding in a batch is run again alone, and
only that run is reported. Findings in headers are reported directly.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Earlier releases of clang-tidy run every check over the libraries' headers too,
# which takes four times as long.
CLANG_TIDY = "clang-tidy-22"
# Clang refuses these options, which only affect the machine code.
GCC_ONLY_FLAGS = {"-fno-ipa-ra"}

# These checks look for unused declarations, which a use in another file of the batch would hide.
# So each file that may hold such a declaration is also run alone, with only these checks.
UNUSED_CHECKS = (
    "-*,misc-unused-using-decls,misc-unused-alias-decls,bugprone-forward-declaration-namespace"
)
MAY_BE_UNUSED = re.compile(
    r"\busing\s+(typename\s+)?[\w:]*::[^;=]*;"
    r"|\bnamespace\s+(?P<alias>\w+)\s*=(?![\s\S]*^[^/\n]*\b(?P=alias)::)"
    r"|\b(class|struct|union)\s+\w+;",
    re.M,
)
# A file that matches this can't join a batch: Highway's files include themselves, and a pragma
# would affect the files that follow.
STANDS_ALONE = re.compile(r"HWY_TARGET_INCLUDE|^\s*#\s*pragma\b", re.M)
MACRO = re.compile(r"^\s*#\s*define\s+(\w+)", re.M)
LOCATION = re.compile(r"^(.+?):(\d+):\d+: (?:error|warning|note): ", re.M)
HEADING = r".+?:\d+:\d+: (?:error|warning): "
FINDING = re.compile(rf"^{HEADING}.*\n(?:(?!{HEADING}).*\n)*", re.M)

Flags = tuple[str, ...]


@dataclass(frozen=True)
class Job:
    files: tuple[Path, ...]
    flags: Flags
    checks: str

    def alone(self, files: Sequence[Path]) -> list["Job"]:
        return [replace(self, files=(file,)) for file in files]


@dataclass
class Outcome:
    findings: list[str] = field(default_factory=list)
    more_jobs: list[Job] = field(default_factory=list)


def read_commands(build: Path) -> dict[Path, list[Flags]]:
    """The flags of each source file in a build, with unity files taken apart."""
    commands: dict[Path, list[Flags]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        words = [word for word in words[1 : words.index("-o")] if word not in GCC_ONLY_FLAGS]
        if "-Winvalid-pch" in words:  # Clang can't read GCC's precompiled headers.
            start = words.index("-Winvalid-pch")
            del words[start : start + 3]
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        for name in re.findall(r'#include "(.*)"', file.read_text()) if is_unity else [file]:
            commands[Path(name).resolve()].append(tuple(words))
    return commands


def mingw_flags() -> Flags:
    headers = next(Path("/usr/lib/gcc/x86_64-w64-mingw32").glob("*-posix/include/c++"))
    return (
        "--target=x86_64-w64-mingw32",
        f"-isystem{headers}",
        f"-isystem{headers}/x86_64-w64-mingw32",
        "-Qunused-arguments",
    )


def clang_tidy(file: Path, flags: Flags, checks: str, *options: str) -> str:
    """Runs clang-tidy. Returns its output if it failed, and otherwise an empty string."""
    # GCC 12's std::stable_sort calls a function that its own library marks as deprecated.
    flags = (*flags, "-Wno-deprecated-declarations")
    command = [CLANG_TIDY, "--quiet", f"--checks={checks}", *options, str(file), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return ""
    output = re.sub(r"(?m)^\d+ .* generated\.\n", "", done.stdout + done.stderr)
    return output or f"{file}: clang-tidy ended with status {done.returncode}\n"


def enclosed(text: str) -> str:
    """Returns a file's text, followed by an #undef for each macro that it defines."""
    # At least one #undef is needed: it makes readability-duplicate-include forget earlier includes.
    names = ["PIXFUSE_NEXT_FILE", *MACRO.findall(text)]
    return text + "\n" + "".join(f"#undef {name}\n" for name in names)


def run_batch(job: Job) -> Outcome:
    """Runs clang-tidy once on the joined text of the job's files."""
    texts = [enclosed(file.read_text()) for file in job.files]
    owners = [
        file for file, text in zip(job.files, texts, strict=True) for _ in text.split("\n")[1:]
    ]
    # An overlay puts the joined file beside the first file, where it finds the same .clang-tidy
    # and headers.
    batch = job.files[0].with_name("lint_batch.cpp")
    with tempfile.TemporaryDirectory() as work:
        joined, overlay = Path(work, "joined.cpp"), Path(work, "overlay.json")
        joined.write_text("".join(texts))
        entry = {"type": "file", "name": str(batch), "external-contents": str(joined)}
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [entry]})
        )
        output = clang_tidy(
            batch, (*job.flags, "-ferror-limit=0"), job.checks, f"--vfsoverlay={overlay}"
        )
    findings = FINDING.findall(output)
    if output and not findings:  # clang-tidy crashed.
        return Outcome(more_jobs=job.alone(job.files))

    def owner(finding: str) -> Path | None:
        """The file that the finding points into, or else that one of its notes points into."""
        lines = [int(line) for path, line in LOCATION.findall(finding) if path == str(batch)]
        return owners[min(lines[0], len(owners)) - 1] if lines else None

    if errors := [finding for finding in findings if "[clang-diagnostic-error]" in finding]:
        # A compile error in a batch usually means that two files' local names clash.
        clashing = tuple(file for file in job.files if file in map(owner, errors))
        rest = tuple(file for file in job.files if file not in clashing)
        if not clashing or not rest:
            return Outcome(more_jobs=job.alone(job.files))
        return Outcome(more_jobs=[replace(job, files=rest), replace(job, files=clashing)])
    blamed = [file for file in job.files if file in map(owner, findings)]
    return Outcome([finding for finding in findings if not owner(finding)], job.alone(blamed))


def run(job: Job) -> Outcome:
    if len(job.files) > 1:
        return run_batch(job)
    output = clang_tidy(job.files[0], job.flags, job.checks)
    return Outcome(FINDING.findall(output) or ([output] if output else []))


def plan(sources: Sequence[tuple[Path, Flags]], checks: str, batched: bool) -> list[Job]:
    jobs: list[Job] = []
    batches: dict[tuple[Flags, Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for file, flags in sources:
        if not batched or file.suffix != ".cpp" or STANDS_ALONE.search(file.read_text()):
            jobs.append(Job((file,), flags, checks))
            continue
        settings = next(folder for folder in file.parents if (folder / ".clang-tidy").exists())
        # Each back end is a batch of its own, so that their local names can't clash.
        parts = file.parent.relative_to(ROOT).parts
        batches[flags, settings, parts[: 3 if "backend" in parts else 2]].append(file)

    for (flags, _, _), files in batches.items():
        jobs.append(Job(tuple(files), flags, checks))
        if len(files) > 1:
            declaring = [file for file in files if MAY_BE_UNUSED.search(file.read_text())]
            jobs += Job((), flags, UNUSED_CHECKS).alone(declaring)
    # The longest jobs start first, so that the cores finish together.
    return sorted(jobs, key=lambda job: (job.checks == UNUSED_CHECKS, -len(job.files)))


def run_all(jobs: Sequence[Job]) -> bool:
    reported: set[str] = set()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        waiting = {pool.submit(run, job) for job in jobs}
        while waiting:
            done, waiting = wait(waiting, return_when=FIRST_COMPLETED)
            for outcome in (future.result() for future in done):
                waiting |= {pool.submit(run, job) for job in outcome.more_jobs}
                for finding in outcome.findings:
                    if finding not in reported:
                        reported.add(finding)
                        print(finding, end="", flush=True)
    return not reported


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", required=True, help="added to those in .clang-tidy")
    parser.add_argument("--linux", type=Path, required=True, help="a configured build")
    parser.add_argument("--windows", type=Path, help="a Windows build, for the other files")
    parser.add_argument("--one-by-one", action="store_true", help="make no batches")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    linux = read_commands(arguments.linux)
    windows = read_commands(arguments.windows) if arguments.windows else {}
    sources: list[tuple[Path, Flags]] = []
    for name in arguments.files:
        file = name.resolve()
        if file in linux:
            sources += [(file, flags) for flags in linux[file]]
        elif file in windows:
            sources += [(file, flags + mingw_flags()) for flags in windows[file]]
        elif file.suffix == ".c":
            sources.append((file, (f"-I{ROOT}/include",)))
        else:
            print(f"clang-tidy: skipped {name}, which this machine can't build", file=sys.stderr)
    return 0 if run_all(plan(sources, arguments.checks, not arguments.one_by_one)) else 1


if __name__ == "__main__":
    sys.exit(main())

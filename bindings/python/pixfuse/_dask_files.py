"""A pipeline over many files."""

import os
import posixpath
import re
import tempfile
import uuid
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import distributed
import fsspec
from fsspec.implementations.local import LocalFileSystem

from . import _core
from ._dask_devices import device_here
from ._errors import ArgumentError, DeviceError
from ._pipeline import Pipeline, as_numbers

Pairs = list[tuple[str, str]]

_FIELD = re.compile(r"\{(dir|name|stem|ext)\}")
_MOST_FILES_IN_A_TASK = 64


@dataclass
class Report:
    """What became of each input."""

    done: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Those whose outputs were there already."""
    failed: dict[str, str] = field(default_factory=dict)
    """With each one's error."""


@dataclass(frozen=True)
class _Job:
    pipeline: Pipeline
    skip_existing: bool
    quality: int | None
    effort: int | None
    numbers: dict[str, float]
    device: str
    storage_options: Mapping[str, Any]

    def locate(self, url: str) -> tuple[Any, str]:
        # To fsspec, :: in a plain path would make a chain.
        if "://" not in url:
            return LocalFileSystem(), url
        system, path = fsspec.core.url_to_fs(url, **self.storage_options)
        return system, path

    def __call__(self, pairs: Pairs) -> Report:
        report = Report()
        for source, target in pairs:
            try:
                (report.done if self._run(source, target) else report.skipped).append(source)
            except DeviceError:
                raise
            except Exception as error:
                # Each file system has exceptions of its own.
                report.failed[source] = str(error) or type(error).__name__
        return report

    def _run(self, source: str, target: str) -> bool:
        reader, source = self.locate(source)
        writer, target = self.locate(target)
        if self.skip_existing and writer.exists(target):
            return False
        writer.makedirs(posixpath.dirname(target), exist_ok=True)
        with tempfile.TemporaryDirectory() as work:
            extension = posixpath.splitext(target)[1]
            keeps_format = extension == posixpath.splitext(source)[1]
            if not isinstance(reader, LocalFileSystem):
                reader.get_file(source, f"{work}/in")
                source = f"{work}/in"
            made = target if isinstance(writer, LocalFileSystem) else f"{work}/out{extension}"
            how = _core.Saving(None, self.quality, self.effort, False)
            device = device_here(self.device)
            _core.run_file(
                self.pipeline._steps, source, made, how, keeps_format, device, 1, self.numbers
            )
            if made != target:
                # So that a worker that dies leaves no part of a file under its name.
                draft = posixpath.join(posixpath.dirname(target), f".pixfuse-{uuid.uuid4().hex}")
                writer.put_file(made, draft)
                writer.mv(draft, target)
        return True


def _split(url: str) -> tuple[str, str, str]:
    """What comes before the file's own path, that path, and what follows it.

    A chain such as simplecache::zip://a.png::s3://bucket/all.zip has both.
    """
    if "://" not in url:
        # A worker's own folder may be another.
        return "", os.path.abspath(os.path.expanduser(url)), ""
    protocol, mark, rest = url.partition("://")
    path, link, holder = rest.partition("::")
    return protocol + mark, path, link + holder


def _find(inputs: Any, job: _Job) -> list[str]:
    if not isinstance(inputs, str | os.PathLike):
        return list(dict.fromkeys("".join(_split(os.fspath(url))) for url in inputs))
    before, pattern, after = _split(os.fspath(inputs))
    system, path = job.locate(before + pattern + after)
    found = (
        system.find(path, maxdepth=1, detail=True)
        if system.isdir(path)
        else system.glob(path, detail=True)
    )
    names = sorted(
        name
        for name, entry in found.items()
        if entry["type"] != "directory" and not posixpath.basename(name).startswith(".")
    )
    if not names:
        raise ArgumentError(f"{inputs}: it names no file")
    # Some file systems leave the host out of a path, and some keep even the protocol.
    host = pattern.rstrip("/").removesuffix(path.rstrip("/"))
    before += "" if host == pattern.rstrip("/") else host
    return [name if "://" in name else before + name + after for name in names]


def _pair(sources: list[str], output: str) -> Pairs:
    before, template, after = _split(output)
    if not _FIELD.search(template):
        template = posixpath.join(template, "{dir}", "{name}")
    paths = [_split(source)[1].split("/") for source in sources]
    shared = len(os.path.commonprefix([path[:-1] for path in paths]))
    inputs = {source.removeprefix("file://") for source in sources}
    owners: dict[str, str] = {}
    for source, (*folders, name) in zip(sources, paths, strict=True):
        stem, extension = posixpath.splitext(name)
        fields = {
            "dir": "/".join(folders[shared:]),
            "name": name,
            "stem": stem,
            "ext": extension[1:],
        }
        pieces = _FIELD.split(template)
        pieces[1::2] = [fields[key] for key in pieces[1::2]]
        target = before + posixpath.normpath("".join(pieces)) + after
        if target.removeprefix("file://") in inputs:
            raise ArgumentError(f"{target} is an input, and would be written over")
        if owners.setdefault(target, source) != source:
            raise ArgumentError(f"{owners[target]} and {source} would both be written to {target}")
    return [(source, target) for target, source in owners.items()]


def run_files(
    pipeline: Pipeline | str,
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    client: distributed.Client | None = None,
    skip_existing: bool = True,
    quality: int | None = None,
    effort: int | None = None,
    numbers: Mapping[str, float] | None = None,
    device: str = "auto",
    storage_options: Mapping[str, Any] | None = None,
) -> Report:
    """Runs a pipeline from each file to another, on a cluster, and waits.

    inputs: A list of fsspec paths, or a folder, or a glob.
    output: A folder, or a template with {dir}, {name}, {stem} or {ext}.
    client: By default, the current one.
    skip_existing: An output appears only when it is whole, so this resumes a job.
    device: "auto" takes a worker's GPU if it has one.

    A file that fails is listed in the report, with a warning, and the rest go on.
    """
    pipeline = Pipeline(pipeline) if isinstance(pipeline, str) else pipeline
    pipeline._refuse_numbers("run_files writes pictures")
    job = _Job(
        pipeline, skip_existing, quality, effort, as_numbers(numbers), device, storage_options or {}
    )
    pairs = _pair(_find(inputs, job), os.fspath(output))
    client = client or distributed.get_client()
    threads = max(sum(client.nthreads().values()), 1)
    size = min(max(len(pairs) // (4 * threads), 1), _MOST_FILES_IN_A_TASK)
    tasks = [pairs[first : first + size] for first in range(0, len(pairs), size)]
    report = Report()
    while tasks:
        tasks = _run_tasks(client, job, tasks, report)
    if report.failed:
        first = next(iter(report.failed.values()))
        warnings.warn(f"{len(report.failed)} of {len(pairs)} files failed: {first}", stacklevel=2)
    return report


def _run_tasks(client: Any, job: _Job, tasks: list[Pairs], report: Report) -> list[Pairs]:
    """Returns those to run again."""
    futures = client.map(job, tasks, pure=False, key=f"pixfuse-{uuid.uuid4().hex}")
    again = []
    try:
        for future, pairs in zip(futures, tasks, strict=True):
            try:
                part = future.result()
            except distributed.KilledWorker:
                # Alone, each file shows whether it is the one that ends workers.
                if len(pairs) == 1:
                    report.failed[pairs[0][0]] = "each worker that took it died"
                else:
                    again += [[pair] for pair in pairs]
                continue
            report.done += part.done
            report.skipped += part.skipped
            report.failed.update(part.failed)
    finally:
        client.cancel(futures)
    return again

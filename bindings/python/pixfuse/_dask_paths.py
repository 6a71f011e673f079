"""Which files a job reads, and where it writes each."""

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from . import _core
from ._errors import ArgumentError

Pairs = list[tuple[str, str]]

_FIELD = re.compile(r"\{(dir|name|stem|ext)\}")
_WILDCARD = re.compile(r"[*?[]")


def locate(url: str, storage_options: Mapping[str, Any]) -> tuple[Any, str]:
    """Returns the URL's file system, and its path within that file system."""
    # A plain path bypasses fsspec's parser, which would read :: in it as a chain of URLs.
    if "://" not in url:
        return LocalFileSystem(), url
    system, path = fsspec.core.url_to_fs(url, **storage_options)
    return system, path


def rename(system: Any, old: str, new: str) -> None:
    """Renames a file. The names are literal, whereas fsspec's `mv` would expand them as globs."""
    if not _WILDCARD.search(old + new):
        system.mv(old, new)
        return
    try:
        system.cp_file(old, new)
    except NotImplementedError:
        # A system that can't copy, such as SFTP, has a plain rename of its own.
        system.mv(old, new)
        return
    system.rm_file(old)


def _split(url: Any) -> tuple[str, str, str]:
    """Splits a URL into what comes before the file's own path, that path, and what follows it.

    A chain such as simplecache::zip://a.png::s3://bucket/all.zip has all three parts.
    """
    if not isinstance(url, str | os.PathLike):
        raise ArgumentError(f"a path must be text or a Path, not a {type(url).__name__}")
    url = re.sub("^(file|local)://", "", os.fspath(url))
    if "://" not in url:
        # The path is made absolute, since a worker may have another working folder.
        return "", os.path.abspath(os.path.expanduser(url)), ""
    protocol, mark, rest = url.partition("://")
    path, link, holder = rest.partition("::")
    return protocol + mark, path.rstrip("/"), link + holder


def _is_below(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def _is_picture(name: str) -> bool:
    return _core.is_format(posixpath.splitext(name)[1][1:])


@dataclass
class Sources:
    urls: list[str]
    root: str | None
    """The folder from which {dir} counts."""
    others: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """Pictures of kinds that pixfuse knows but doesn't read."""


def find_sources(
    inputs: Any, root: Any, output: Any, storage_options: Mapping[str, Any]
) -> Sources:
    root = root and _split(root)[1]
    if not isinstance(inputs, str | os.PathLike):
        return Sources(list(dict.fromkeys("".join(_split(url)) for url in inputs)), root)
    before, pattern, after = _split(inputs)
    system, path = locate(before + pattern + after, storage_options)
    if system.isfile(path):
        return Sources([before + pattern + after], root)
    is_folder = system.isdir(path)
    root = root or (pattern if is_folder else posixpath.dirname(_WILDCARD.split(pattern)[0]))
    found = (
        system.find(path, maxdepth=1, detail=True) if is_folder else system.glob(path, detail=True)
    )
    # Some file systems leave the host out of a path, and some keep even the protocol.
    host = pattern.removesuffix(path.rstrip("/"))
    before += "" if host == pattern else host
    urls = sorted(
        name if "://" in name else before + name + after
        for name, entry in found.items()
        if entry["type"] != "directory" and not posixpath.basename(name).startswith(".")
    )
    # The outputs of an earlier run aren't inputs.
    template = _split(output)[1]
    written = posixpath.dirname(_FIELD.split(template)[0]) if _FIELD.search(template) else template
    if _is_below(written, root):
        urls = [url for url in urls if not _is_below(_split(url)[1], written)]
    sources = Sources([], root)
    for url in urls:
        name = _split(url)[1]
        others = sources.unreadable if _core.is_unreadable_picture(name) else sources.others
        (sources.urls if _is_picture(name) else others).append(url)
    if not sources.urls and not sources.unreadable:
        raise ArgumentError(f"{inputs}: it names no file with a picture's extension")
    return sources


def _template_for(output: str) -> str:
    fixed = _FIELD.sub("", output)
    if re.search(r"[*{}]", posixpath.basename(fixed)):
        raise ArgumentError(f"{output}: the fields are {{dir}}, {{name}}, {{stem}} and {{ext}}")
    if fixed == output:
        return output if _is_picture(output) else f"{output}/{{dir}}/{{name}}"
    if not (output.endswith(("{name}", "{ext}")) or _is_picture(output)):
        raise ArgumentError(f"{output}: it must end in {{name}}, {{ext}} or a picture's extension")
    return output


def pair_with_outputs(sources: Sources, output: Any) -> Pairs:
    before, template, after = _split(output)
    template = _template_for(template)

    def identity(url: str) -> str:
        return url if "://" in url else os.path.realpath(url)

    inputs = {identity(url) for url in sources.urls}
    pairs: dict[str, tuple[str, str]] = {}
    for source in sources.urls:
        folder, name = posixpath.split(path := _split(source)[1])
        if sources.root and not _is_below(path, sources.root):
            raise ArgumentError(f"{source} isn't below the root, {sources.root}")
        stem, extension = posixpath.splitext(name)
        below = "" if sources.root is None else folder[len(sources.root) :]
        fields = {"dir": below.lstrip("/"), "name": name, "stem": stem, "ext": extension[1:]}
        pieces = _FIELD.split(template)
        pieces[1::2] = [fields[key] for key in pieces[1::2]]
        target = before + posixpath.normpath("".join(pieces)) + after
        if (place := identity(target)) in inputs:
            raise ArgumentError(f"{target} is an input, and would be written over")
        if (owner := pairs.setdefault(place, (source, target))[0]) != source:
            raise ArgumentError(
                f"{owner} and {source} would both be written to {target}; "
                "use a template, or give a list its root="
            )
    return list(pairs.values())

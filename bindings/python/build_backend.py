"""scikit-build-core's build, after which auditwheel copies the codecs into the wheel."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, build.build_wheel(work, config_settings, metadata_directory))
        whole = Path(work, "whole")
        subprocess.run(
            [sys.executable, "-m", "auditwheel", "repair", "-w", whole, plain], check=True
        )
        (wheel,) = whole.iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name

"""The words that options take, for type checkers."""

from typing import Literal

Layout = Literal["HW", "HWC", "CHW", "NHW", "NHWC", "NCHW"]
Channels = Literal["gray", "graya", "rgb", "bgr", "rgba", "bgra", "argb", "rgbx", "bgrx", "data"]
Framework = Literal["torch", "numpy", "cupy", "jax"]

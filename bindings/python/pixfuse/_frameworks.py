"""Hands a native batch's tensors, and small arrays of the host, to an array library."""

from __future__ import annotations

import importlib
from typing import Any

from . import _core
from ._errors import ArgumentError, ArrayTypeError


class Receiver:
    """Makes NumPy arrays. A subclass makes another library's, on the loader's device."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._numpy = _imported("numpy")

    @property
    def _gpu(self) -> int | None:
        return None if self.device == "cpu" else int(self.device.partition(":")[2] or 0)

    def stream(self) -> int:
        """Returns the CUDA stream that will read the next batch."""
        return 0

    def tensor(self, tensor: _core.Tensor, dtype: str | None = None) -> Any:
        """Returns an array of the tensor's pictures, as `dtype` if that is given."""
        try:
            return self._numpy.asarray(memoryview(tensor.export(True)), dtype)
        except BufferError:
            raise ArrayTypeError(
                "the result is bfloat16, which NumPy lacks; use f16 or f32"
            ) from None

    def array(self, values: Any, dtype: str | None = None) -> Any:
        return self._numpy.asarray(values, dtype)


# On a GPU, each library copies the batch into memory of its own, on its current stream. Its own
# rules for streams then hold, and the loader gets its memory back at once.


class _Torch(Receiver):
    def __init__(self, device: str) -> None:
        self._torch = _imported("torch")
        if device == "cuda" and self._torch.cuda.is_available():
            device = f"cuda:{self._torch.cuda.current_device()}"
        super().__init__(device)

    def stream(self) -> int:
        return (
            0 if self._gpu is None else int(self._torch.cuda.current_stream(self._gpu).cuda_stream)
        )

    def tensor(self, tensor: _core.Tensor, dtype: str | None = None) -> Any:
        lent = self._torch.from_dlpack(tensor.export(False).__dlpack__())
        return lent.to(
            getattr(self._torch, dtype) if dtype else lent.dtype, copy=self._gpu is not None
        )

    def array(self, values: Any, dtype: str | None = None) -> Any:
        on_host = self._torch.from_numpy(super().array(values, dtype))
        return on_host.to(self.device, non_blocking=True)


class _Cupy(Receiver):
    def __init__(self, device: str) -> None:
        self._cupy = _imported("cupy")
        if device == "cpu":
            raise ArgumentError("framework is 'cupy', whose arrays need device='cuda'")
        super().__init__(f"cuda:{self._cupy.cuda.Device().id}" if device == "cuda" else device)

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self._gpu).ptr)

    def tensor(self, tensor: _core.Tensor, dtype: str | None = None) -> Any:
        with self._cupy.cuda.Device(self._gpu):
            lent = self._cupy.from_dlpack(tensor.export(False))
            return lent.astype(dtype or lent.dtype, copy=True)

    def array(self, values: Any, dtype: str | None = None) -> Any:
        with self._cupy.cuda.Device(self._gpu):
            return self._cupy.asarray(super().array(values, dtype))


class _Jax(Receiver):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self._jax = _imported("jax")

    def _own(self, dtype: Any) -> Any:
        """JAX has no 64-bit types, unless it is set up for them."""
        return self._jax.dtypes.canonicalize_dtype(dtype)

    def tensor(self, tensor: _core.Tensor, dtype: str | None = None) -> Any:
        lent = self._jax.numpy.from_dlpack(tensor.export(False))
        return self._jax.numpy.array(
            lent, self._own(dtype or lent.dtype), copy=True
        ).block_until_ready()

    def array(self, values: Any, dtype: str | None = None) -> Any:
        devices = self._jax.local_devices(backend="cpu" if self._gpu is None else "gpu")
        return self._jax.device_put(super().array(values, dtype), devices[self._gpu or 0])


def _imported(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(
            f"pixfuse's batches need {package} here; install it, or choose another framework="
        ) from error


_RECEIVERS = {"torch": _Torch, "numpy": Receiver, "cupy": _Cupy, "jax": _Jax}


def receiver_for(framework: str, device: object) -> Receiver:
    if framework not in _RECEIVERS:
        raise ArgumentError(f"framework is {framework!r:.30}; it must be torch, numpy, cupy or jax")
    # A torch.device prints as the name that pixfuse uses, such as "cuda:0".
    name = "cpu" if device is None or device == "auto" else str(device)
    _core.check_device(name)
    return _RECEIVERS[framework](name)

"""Where an encoder runs."""

import os

from thinc.api import get_current_ops, get_torch_default_device, require_gpu

from ..errors import InputError

# Thinc's choice holds for one thread. This reaches the threads and processes that a command starts.
_CHOSEN = "_SPACY_PARTIAL_GPU_ID"


def use_gpu(gpu_id: int) -> None:
    """Run encoders on this GPU from now on, as spaCy's `--gpu-id` does."""
    try:
        require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"GPU {gpu_id} cannot be used ({error}). Install spaCy with CuPy for your version of "
            "CUDA, or leave out --gpu-id."
        ) from None
    os.environ[_CHOSEN] = str(gpu_id)


def torch_device() -> str:
    """A GPU if spaCy or a command was told to use one, as PyTorch names it."""
    if get_current_ops().device_type != "cpu":
        return str(get_torch_default_device())
    return f"cuda:{os.environ[_CHOSEN]}" if _CHOSEN in os.environ else "cpu"

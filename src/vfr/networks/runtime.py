"""ONNX Runtime, with its usage reports off. Import it from here only."""

import os
from collections.abc import Callable

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

from vfr.arrays import Floats
from vfr.errors import ModelError

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def start(model: bytes, device: str) -> Callable[[Floats], Floats]:
    provider = PROVIDERS[device]
    missing = ModelError(f"device {device}: ONNX Runtime has no working {provider}; install onnxruntime-gpu")
    if provider not in onnxruntime.get_available_providers():
        raise missing
    session = onnxruntime.InferenceSession(model, _options(), [provider])
    # When the provider's libraries fail to load, the runtime moves to the CPU and only warns.
    if provider not in session.get_providers():
        raise missing
    name = session.get_inputs()[0].name
    return lambda picture: session.run(None, {name: picture})[0]


def fold_constants(model: bytes, target: str) -> None:
    """Save `model` with its constants and batch norms folded, in portable operators."""
    options = _options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = target
    onnxruntime.InferenceSession(model, options, [PROVIDERS["cpu"]])


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # A session without threads of its own can be shared by any number of callers, and survives fork.
    options.intra_op_num_threads = 1
    # Frames come in many sizes, and a plan of memory would be kept for each.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    return options

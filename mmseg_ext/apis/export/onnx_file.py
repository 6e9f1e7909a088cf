"""From a torch graph to a compact ONNX model."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .graphs import Graph

STORAGES = ("float32", "float16", "int8")
# Smaller tensors weigh little, and hold the layers that rounding harms most.
_SHRUNK_FROM = 1 << 15


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Its notes are about torch's own internals, and the result is checked anyway."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("torch.onnx", "onnxscript"))}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        try:
            for logger in levels:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)


def trace(graph: Graph, images: Tensor) -> Any:
    """The `ONNXProgram` of a graph, whose batch is free, and its height and width too unless it has a size."""
    from onnx_ir.passes.common import LiftConstantsToInitializersPass
    from onnxscript import INT64, opset18, optimizer

    def round_size(size: Any, digits: None = None) -> Any:
        return opset18.Cast(opset18.Round(size), to=INT64.dtype)

    free = ["batch"] if graph.size else ["batch", "height", "width"]
    with _quiet_exporter():
        program = torch.onnx.export(
            graph,
            (images,),
            input_names=["images"],
            output_names=graph.output_names,
            dynamic_shapes=(dict(enumerate(free)),),
            custom_translation_table={round: round_size},
            dynamo=True,
            verbose=False,
            optimize=False,
        )
        assert program is not None
        # The exporter's further rewriting takes quadratic time, and runtimes do their own.
        optimizer.fold_constants(program.model, onnx_shape_inference=True)
        optimizer.remove_unused_nodes(program.model)
    # OpenCV takes the integers of a Constant node for 32-bit ones, and then refuses to join them to a shape.
    LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(program.model)
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    program.model.metadata_props.update(graph.metadata)
    return program


def shrink_weights(model: Any, storage: str) -> None:
    """Store the large weights in fewer bits. They are cast back in the graph, so no runtime needs special kernels."""
    from onnxscript import ir

    graph, first = model.graph, model.graph[0]

    def constant(name: str, array: np.ndarray) -> Any:
        tensor = ir.tensor(array, name=name)
        value = ir.Value(name=name, const_value=tensor, shape=ir.Shape(array.shape), type=ir.TensorType(tensor.dtype))
        graph.register_initializer(value)
        return value

    for value in list(graph.initializers.values()):
        weight = value.const_value.numpy()
        if weight.dtype != np.float32 or weight.size < _SHRUNK_FROM:
            continue
        # A step for each row.
        steps = np.abs(weight).max(tuple(range(1, weight.ndim)), keepdims=True).clip(1e-20) / np.float32(127)
        stored = (np.rint(weight / steps) if storage == "int8" else weight).astype(storage)
        nodes = [ir.node("Cast", [constant(f"{value.name}.{storage}", stored)], dict(to=ir.DataType.FLOAT))]
        if storage == "int8":
            nodes.append(ir.node("Mul", [nodes[0].outputs[0], constant(f"{value.name}.steps", steps)]))
        for node in nodes:
            node.outputs[0].name = f"{value.name}.{node.op_type}"
        ir.convenience.replace_all_uses_with(value, nodes[-1].outputs[0])
        graph.insert_before(first, nodes)
        del graph.initializers[value.name]

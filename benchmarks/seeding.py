"""Seeded weights for a Paddle program that comes without its own."""

import json
from pathlib import Path

import numpy as np
import peers

framework_pb2 = peers.import_paddle().base.proto.framework_pb2


def list_weights(path: Path) -> dict[str, list[int]]:
    """The shape of each weight that a program declares."""
    if path.suffix == ".json":
        ops = json.loads(path.read_text())["program"]["regions"][0]["blocks"][0]["ops"]
        return {op["A"][3]: op["O"]["TT"]["D"][1] for op in ops if op["#"] == "p"}
    variables = framework_pb2.ProgramDesc.FromString(path.read_bytes()).blocks[0].vars
    return {
        variable.name: list(variable.type.dense_tensor.tensor.dims)
        for variable in variables
        if variable.persistable and variable.type.HasField("dense_tensor")
    }


def write_weights(path: Path, arrays: peers.Arrays) -> None:
    """A combined file of f32 weights."""
    with path.open("wb") as file:
        for name in sorted(arrays):
            desc = framework_pb2.VarType.TensorDesc(data_type=5, dims=arrays[name].shape)
            header = desc.SerializeToString()
            file.write(bytes(16) + len(header).to_bytes(4, "little") + header)
            file.write(arrays[name].astype(np.float32).tobytes())


def seed_weights(program: Path, target: Path, gain: float) -> None:
    """Weights under which a signal neither dies nor saturates, given the right `gain`."""
    random = np.random.default_rng(0)
    arrays: peers.Arrays = {}
    for name, shape in sorted(list_weights(program).items()):
        noise = random.standard_normal(shape, np.float32)
        if len(shape) > 2:
            arrays[name] = noise * gain / np.sqrt(np.prod(shape[1:]))
        elif len(shape) == 2:
            arrays[name] = noise if "embedding" in name else noise / np.sqrt(shape[0])
        elif name.endswith((".w_0", ".w_2", "_scale", "_variance")):
            arrays[name] = random.uniform(0.8, 1.2, shape)
        else:
            arrays[name] = noise * 0.02
    write_weights(target, arrays)

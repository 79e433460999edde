"""PyTorch's convolutions as a gemmbench kernel."""

import functools
import json
import time

import numpy as np
import torch

TYPES = {"f64": np.float64, "f32": np.float32}
mapped = functools.cache(np.memmap)  # A new mapping would take its page faults in the timed span.


def tensor(x: dict) -> torch.Tensor:
    array = np.ndarray(x["shape"], TYPES[x["type"]], mapped(x["file"]), x["offset"], x["strides"])
    return torch.from_numpy(array)


with open(3, "r+b", buffering=0) as channel:
    channel.write(b"ready\n")
    for request in map(json.loads, channel):
        a, b, c = (tensor(request[name]) for name in "abc")
        geometry = {key: request[key] for key in ("stride", "padding", "dilation", "groups")}
        name = f"conv{c.dim() - 2}d"
        start = time.perf_counter()
        if request["direction"] == "fwd":
            c.copy_(getattr(torch.nn.functional, name)(a, b, **geometry))
        elif request["direction"] == "bwd":
            c.copy_(getattr(torch.nn.grad, f"{name}_input")(c.shape, b, a, **geometry))
        else:
            c.copy_(getattr(torch.nn.grad, f"{name}_weight")(b, c.shape, a, **geometry))
        channel.write(f"{time.perf_counter() - start}\n".encode())

"""NumPy's matmul as a gemmbench kernel."""

import functools
import json
import time

import numpy as np

TYPES = {"f64": np.float64, "f32": np.float32, "i32": np.int32}
mapped = functools.cache(np.memmap)  # A new mapping would take its page faults in the timed span.

with open(3, "r+b", buffering=0) as channel:
    channel.write(b"ready\n")
    for request in map(json.loads, channel):
        a, b, c = (
            np.ndarray(x["shape"], TYPES[x["type"]], mapped(x["file"]), x["offset"], x["strides"])
            for x in (request["a"], request["b"], request["c"])
        )
        start = time.perf_counter()
        np.matmul(a, b, out=c)
        channel.write(f"{time.perf_counter() - start}\n".encode())

"""Serves gemmbench's launches with a module that IREE compiled: run_module.py FILE DRIVER LAYOUT"""

import functools
import json
import sys
import time
from typing import Any

import iree.runtime as rt
import numpy as np

ELEMENTS = {
    "f32": "FLOAT_32",
    "f16": "FLOAT_16",
    "bf16": "BFLOAT_16",
    "i32": "INT_32",
    "i8": "INT_8",
}

module_file, driver, layout = sys.argv[1:]
config = rt.Config(driver)
device = config.device
module = rt.VmModule.mmap(config.vm_instance, module_file)
context = rt.VmContext(config.vm_instance, [*config.default_vm_modules, module])
gemm = module.lookup_function("gemm")
# The CPU's threads work on gemmbench's own memory. Other drivers get copies, which are not timed.
in_place = driver == "local-task"
mapped = functools.cache(np.memmap)


def host_bytes(operand: dict[str, Any]) -> Any:
    return mapped(operand["file"])[operand["offset"] :][: operand["bytes"]]


def on_device(operand: dict[str, Any], letter: str) -> Any:
    data, usage = host_bytes(operand), rt.BufferUsage.DEFAULT
    if in_place:
        memory = rt.MemoryType.HOST_LOCAL | rt.MemoryType.DEVICE_VISIBLE
        buffer = device.allocator.import_host_allocation(data, memory, usage)
    else:
        memory = rt.MemoryType.DEVICE_LOCAL
        buffer = device.allocator.allocate_buffer_copy(memory, usage, device, data)
    batch, rows, cols = operand["shape"]
    shape = [batch, cols, rows] if letter in "th" else [batch, rows, cols]
    return rt.HalBufferView(buffer, shape, getattr(rt.HalElementType, ELEMENTS[operand["type"]]))


def launch(request: dict[str, Any]) -> float:
    views = [on_device(request[x], letter) for x, letter in zip("abc", layout + "n", strict=True)]
    arguments, results = rt.VmVariantList(3), rt.VmVariantList(1)
    for view in views:
        arguments.push_ref(view)
    start = time.perf_counter()
    context.invoke(gemm, arguments, results)
    seconds = time.perf_counter() - start
    if not in_place:
        c = rt.DeviceArray(device, views[2]).to_host()
        host_bytes(request["c"])[:] = c.reshape(-1).view(np.uint8)
    return seconds


with open(3, "r+b", buffering=0) as channel:
    channel.write(b"ready\n")
    for line in channel:
        channel.write(f"{launch(json.loads(line))}\n".encode())

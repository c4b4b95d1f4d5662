"""Calls the shared library. ctypes releases the GIL for each call."""

import ctypes
import functools
import json
import os
from typing import Any

import pyarrow as pa

from gradbeam._command import BIN
from gradbeam._errors import GradbeamError, UsageError

ERRORS: dict[str, type[Exception]] = {"type": TypeError, "value": UsageError, "panic": GradbeamError}

# Room for Arrow's ArrowArray or ArrowSchema.
Struct = ctypes.c_void_p * 10


@functools.cache
def opened() -> tuple[ctypes.CDLL, int]:
    library = ctypes.CDLL(str(BIN / "libgradbeam.so"))
    library.gradbeam_open.argtypes = [ctypes.c_char_p]
    library.gradbeam_predict.argtypes = [ctypes.c_size_t, ctypes.c_char_p, *[ctypes.c_void_p] * 4]
    library.gradbeam_close.argtypes = [ctypes.c_size_t]
    library.gradbeam_free.argtypes = [ctypes.c_void_p]
    for function in (library.gradbeam_open, library.gradbeam_predict, library.gradbeam_close):
        function.restype = ctypes.c_void_p
    return library, os.getpid()


def is_inherited() -> bool:
    return opened()[1] != os.getpid()


def call(function: str, *arguments: object) -> dict[str, Any]:
    if is_inherited():
        raise GradbeamError("Go's threads do not survive a fork: load models after it, or start processes by 'spawn'")
    library, _ = opened()
    text = getattr(library, f"gradbeam_{function}")(*arguments)
    reply: dict[str, Any] = json.loads(ctypes.string_at(text))
    library.gradbeam_free(text)
    if "error" in reply:
        raise ERRORS[reply["kind"]](reply["error"])
    return reply


def close(handle: int) -> None:
    if not is_inherited():
        call("close", handle)


def predict(handle: int, rows: pa.RecordBatch, shape: tuple[int, ...] | None) -> tuple[pa.RecordBatch, dict[int, str]]:
    """Gives the answers for the rows that have one, and the reasons of the others."""
    capsules = rows.__arrow_c_array__()  # they release the rows when they go
    schema, array = map(pointer_in, capsules, (b"arrow_schema", b"arrow_array"))
    results, result_schema = Struct(), Struct()
    reply = call("predict", handle, json.dumps(shape).encode(), array, schema, results, result_schema)
    answers = pa.RecordBatch._import_from_c(ctypes.addressof(results), ctypes.addressof(result_schema))
    return answers, {reject["row"]: reject["reason"] for reject in reply["rejects"] or []}


pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

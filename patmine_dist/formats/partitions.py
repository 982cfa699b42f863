"""The columns that Hive-style folders (`store=007/day=2025-01-31/`) add to a data set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_arrow
from patmine_dist.errors import InputError
from patmine_dist.formats.files import File

_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_folder_partitions(files: Sequence[File], root: str) -> list[File]:
    """Only folders below the root count. A column gets a type only if no value changes by it."""
    partitions = [_partition_of(file.path, root) for file in files]
    for file, partition in zip(files, partitions, strict=True):
        if list(partition) != list(partitions[0]):
            raise InputError(f"{files[0].path} and {file.path} are not partitioned by the same columns.")
    values = {key: _typed({partition[key] for partition in partitions}) for key in partitions[0]}
    return [
        replace(file, partition={key: values[key][text] for key, text in partition.items()})
        for file, partition in zip(files, partitions, strict=True)
    ]


def constant(value: pa.Array, count: int) -> pa.Array:
    """Repeat the one value of an array, as a dictionary."""
    if value.null_count:
        return pa.DictionaryArray.from_arrays(pa.nulls(count, pa.int32()), value[:0])
    return pa.DictionaryArray.from_arrays(to_arrow(np.zeros(count, np.int32)), value, safe=False)


def _partition_of(path: str, root: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in path[len(root) :].split("/")[:-1] if "=" in folder)
    return {_unescaped(key): _unescaped(value) for key, value in pairs}


def _unescaped(text: str) -> str:
    """PyArrow escapes the bytes of UTF-8. Other bytes are each a character, as they are to Spark."""
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        return unquote(text, "latin-1")


def _typed(texts: set[str]) -> dict[str, pa.Array]:
    kind = _type_of(texts - {_NULL})
    return {text: pa.nulls(1, kind) if text == _NULL else _one_text(text).cast(kind) for text in texts}


def _one_text(text: str) -> pa.Array:
    """As `pa.array([text])`, which would import pandas."""
    data = text.encode()
    offsets = np.array([0, len(data)], np.int32)
    return pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _type_of(values: set[str]) -> pa.DataType:
    if values and all(re.fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values):
        return pa.int32() if all(abs(int(value)) < 2**31 for value in values) else pa.int64()
    return pa.date32() if values and all(map(_is_date, values)) else pa.string()


def _is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False

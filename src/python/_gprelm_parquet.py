"""pip's `gprelm-parquet`: src/parquet/main.cpp, which gives the protocol, over pyarrow.

A wheel cannot hold the compiled one, since that would tie it to one release of Arrow's libraries.
"""

import json
import signal
import struct
import sys
from collections.abc import Iterator
from typing import Any


def _count(count: int) -> bytes:
    return struct.pack("q", count)


def _type_name(kind: Any) -> str:
    from pyarrow import types

    names = {
        "boolean": ["boolean"],
        "category": ["dictionary"],
        "number": ["integer", "floating", "decimal", "null", "duration"],
        "date": ["timestamp", "date", "time"],
        "text": ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"],
    }
    for name, tests in names.items():
        if any(getattr(types, f"is_{test}")(kind) for test in tests):
            return name
    return str(kind)


def _describe(file: Any) -> bytes:
    schema = file.schema_arrow
    description = {
        "rows": file.metadata.num_rows,
        "pandas": (schema.metadata or {}).get(b"pandas", b"").decode(errors="replace"),
        "columns": [{"name": field.name, "type": _type_name(field.type)} for field in schema],
    }
    text = json.dumps(description).encode()
    return _count(len(text)) + text


def _numbers(array: Any) -> list[Any]:
    import pyarrow as pa

    timed = pa.types.is_temporal(array.type)
    if pa.types.is_duration(array.type):
        array = array.cast(pa.duration("us"), safe=False)
    elif timed:
        unit = pa.time64("us") if pa.types.is_time(array.type) else pa.timestamp("us")
        array = array.cast(unit, safe=False)
    if timed or pa.types.is_decimal(array.type):
        array = array.cast(pa.int64() if timed else pa.string())
    values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return [values / 1e6 if timed else values]


def _texts(array: Any) -> list[Any]:
    import numpy as np
    import pyarrow as pa

    encoded = array.cast(pa.large_string(), safe=False).dictionary_encode()
    texts = encoded.dictionary
    _, bounds, contents = texts.buffers()
    bounds = np.frombuffer(bounds, np.int64, len(texts) + 1)
    codes = encoded.indices.fill_null(-1).to_numpy()
    return [codes, _count(len(texts)), bounds, memoryview(contents or b"")[: bounds[-1]]]


def _decode(path: str, wanted: list[str]) -> Iterator[list[Any]]:
    """Each message, as a list of buffers."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise RuntimeError("that needs pyarrow; pip install 'gprelm[parquet]'") from None

    file = parquet.ParquetFile(
        path, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
    )
    if not wanted:
        yield [_describe(file)]
        return
    names = file.schema_arrow.names
    columns = list(dict.fromkeys(names[int(column[1:])] for column in wanted))
    rows = min(max((1 << 19) // len(columns), 64), 65_536)
    for batch in file.iter_batches(rows, columns=columns, use_threads=False):
        message = [_count(batch.num_rows)]
        for column in wanted:
            array = batch.column(names[int(column[1:])])
            message += _texts(array) if column[0] == "t" else _numbers(array)
        if batch.num_rows > 0:
            yield message
    yield [_count(0)]


def main() -> int:
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    if len(sys.argv) < 2:
        sys.exit("gprelm runs this program to read Parquet; give the file to gprelm itself")
    try:
        for message in _decode(sys.argv[1], sys.argv[2:]):
            sys.stdout.buffer.writelines(message)
    except Exception as error:
        text = f"{error} ".encode(errors="replace")
        sys.stdout.buffer.write(_count(-len(text)) + text)
        return 1
    return 0

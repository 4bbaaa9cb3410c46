"""The rows of a Parquet file, which may unpack to far more than its size."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..base import check_size, from_extra

MAX_VALUES = 100_000_000  # of a file, with each item of a list
MAX_NESTING = 8  # lists within lists or objects
_BATCH = 64  # rows


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"


def read(path: Path) -> tuple[Iterator[tuple[str, dict[str, Any]]], dict[bytes, bytes]]:
    """Each row with its place, and the file's metadata."""
    arrow, library = from_extra("pyarrow"), from_extra("pyarrow.parquet")
    errors = (arrow.ArrowException, OSError, ValueError, OverflowError)
    check_size(path, path.stat().st_size)
    try:
        metadata = library.read_metadata(path)
        _check_limits(path, metadata)
        # As dictionaries, a long string that is repeated is held once, until it is measured.
        columns = [metadata.schema.column(k).path for k in range(metadata.num_columns)]
        with library.ParquetFile(path, read_dictionary=columns) as file:
            rows, n_bytes = [], 0
            for batch in file.iter_batches(_BATCH):
                n_bytes += sum(_unpacked_size(column, arrow) for column in batch.columns)
                check_size(path, n_bytes)
                rows += batch.to_pylist()
    except InputError:
        raise
    except errors as error:
        raise InputError(
            f"{path} is no Parquet file, or is damaged ({str(error).strip()}). Download or write "
            "it again."
        ) from None
    return ((f"{path}, row {n}", row) for n, row in enumerate(rows, 1)), metadata.metadata or {}


def _check_limits(path: Path, metadata: Any) -> None:
    """The footer tells, before anything is unpacked."""
    groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
    chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
    check_size(path, sum(chunk.total_uncompressed_size for chunk in chunks))
    if (n_values := sum(chunk.num_values for chunk in chunks)) > MAX_VALUES:
        raise InputError(
            f"{path} holds {n_values:,} values, and the limit is {MAX_VALUES:,}. Divide it."
        )
    for column in map(metadata.schema.column, range(metadata.num_columns)):
        if column.path.count(".") - column.max_repetition_level > MAX_NESTING:
            raise InputError(
                f"{path} has a column that is nested more than {MAX_NESTING} deep. Write it again "
                "with only the tokens and the tags."
            )


def _unpacked_size(array: Any, arrow: Any) -> int:
    if arrow.types.is_struct(array.type):
        return sum(_unpacked_size(field, arrow) for field in array.flatten())
    if arrow.types.is_dictionary(array.type):
        compute = from_extra("pyarrow.compute")
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return compute.sum(lengths).as_py() or 0
    return _unpacked_size(array.values, arrow) if hasattr(array, "values") else array.nbytes

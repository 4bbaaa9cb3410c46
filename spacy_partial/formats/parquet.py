"""The rows of a Parquet file, which may unpack to far more than its size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from .base import check_size, from_extra

MAX_VALUES = 100_000_000  # of a file, with each item of a list
MAX_NESTING = 8  # lists within lists or objects
_BATCH = 64  # rows


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() == ".parquet" or not path.is_file():  # a pipe can be read only once
        return path.suffix.lower() == ".parquet"
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its place. The whole file is measured before the first is given."""
    arrow = from_extra("pyarrow")
    with _opened(path) as file:
        batches, n_bytes = [], 0
        for batch in file.iter_batches(_BATCH):
            n_bytes += sum(_unpacked_size(column, arrow) for column in batch.columns)
            check_size(path, n_bytes)
            batches.append(batch)
        every = (row for batch in batches for row in batch.to_pylist())
        yield from ((f"{path}, row {n}", row) for n, row in enumerate(every, 1))


def description(path: Path, key: bytes) -> str:
    """What the program that wrote the file keeps in its metadata."""
    with _opened(path) as file:
        return (file.metadata.metadata or {}).get(key, b"").decode(errors="replace")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    arrow, library = from_extra("pyarrow"), from_extra("pyarrow.parquet")
    check_size(path, path.stat().st_size)
    try:
        metadata = library.read_metadata(path)
        _check_limits(path, metadata)
        # As dictionaries, a long string that is repeated is held once, until it is measured.
        columns = [metadata.schema.column(k).path for k in range(metadata.num_columns)]
        with library.ParquetFile(path, read_dictionary=columns) as file:
            yield file
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is no Parquet file, or is damaged ({str(error).strip()}). Download or write "
            "it again."
        ) from None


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

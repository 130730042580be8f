import io

from rowcall.domain.columns import ReadOptions
from rowcall.tables.reader import open_table
from rowcall.tables.writer import ExportFormat, write_table


def read(content, preview=False, **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with open_table(file, ReadOptions(**options), preview=preview) as reader:
        rows = [list(row.values()) for row in reader.read_all().to_pylist()]
    assert not file.closed
    return [reader.columns, *rows], reader


def written(table, format=ExportFormat.CSV, raw=False):
    return b"".join(write_table(format, table.schema, table.to_batches(3), raw=raw))

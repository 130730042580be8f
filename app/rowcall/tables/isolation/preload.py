"""Only the fork server imports this, so that each reader starts with its libraries loaded."""

import gc
import io
import os

# Arrow's own allocator reserves a gigabyte ahead, which the cap would not see being filled.
os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1")

from rowcall.domain.columns import ReadOptions
from rowcall.tables.reader import open_table

# Arrow imports pandas, and chardet its models, at their first use.
with open_table(io.BytesIO("name,café\nZoë,1\n".encode("cp1252")), ReadOptions()) as reader:
    reader.read_all()
gc.freeze()  # Or each reader's first collection would copy every page.

"""Small files in the containers that no library of ours writes."""

import io
import struct
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def compound(name, stream):
    """The container of old Office files, with one stream of at most 64,000 bytes."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    count = max(8, len(stream) // 512 + 1)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack(f"<{count + 2}I", 0xFFFFFFFD, end, *range(3, count + 2), end)

    def entry(name, kind, child, first, size):
        spelled = name.encode("utf-16-le")
        fields = (spelled, len(spelled) + 2, kind, 1, free, free, child, first, size)
        return struct.pack("<64sHBB3I36xIQ", *fields)

    directory = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 2, 512 * count)
    sectors = header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0")
    return sectors + stream.ljust(512 * count, b"\0")


def xls(sheets, from_1904=False, locked=False):
    """A cell is a text, a number, or a number with the id of its format."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def cell(row, column, value):
        if isinstance(value, str):
            fields = struct.pack("<4HB", row, column, 0, len(value), 1)
            return record(0x204, fields + value.encode("utf-16-le"))
        number, style = value if isinstance(value, tuple) else (value, 0)
        return record(0x203, struct.pack("<3Hd", row, column, style, number))

    head = start(5) + record(0x2F, b"\x01\0") * locked + record(0x22, struct.pack("<H", from_1904))
    head += b"".join(record(0xE0, struct.pack("<HH16x", 0, style)) for style in range(23))
    first, body = len(head) + sum(12 + len(name) for name in sheets) + 4, b""
    for name, cells in sheets.items():
        head += record(
            0x85, struct.pack("<IHBB", first + len(body), 0, len(name), 0) + name.encode()
        )
        body += start(16) + b"".join(cell(*place, value) for place, value in cells.items())
        body += record(0x0A)
    return compound("Workbook", head + record(0x0A) + body)


def ods(sheets, manifest=""):
    """Each sheet is given as the XML of its rows."""
    tables = "".join(
        f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in sheets.items()
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest>{manifest}</manifest:manifest>",
            "content.xml": f"<office:document-content>{tables}</office:document-content>",
        }
    )

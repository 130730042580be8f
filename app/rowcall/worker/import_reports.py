"""What an import did, in words."""

from collections.abc import Collection

from rowcall.db.models import Import, Project
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import listed
from rowcall.services.managing.imports import ImportCounts

_NAMED_CLASSES = 12


def sentences(counts: ImportCounts, record: Import, project: Project) -> list[str]:
    added = [] if record.column_change else [f"Rows added: {counts.added_rows:,}."]
    labels = [f"Labels imported: {counts.labels:,}.", *_on_labels(counts, record)]
    return added + labels + _on_rows(counts, project)


def on_options(chosen: ReadOptions, used: ReadOptions) -> list[str]:
    """Some may have been kept from an earlier file. A format ignores those of other formats."""
    words = {
        "sheet": f"the sheet {listed([used.sheet or ''])}",
        "encoding": f"the encoding {used.encoding}",
        "separator": f"the separator {used.separator!r}",
        "header_line": f"the header on line {used.header_line}"
        if used.header_line
        else "no header",
        "every_line": "totals and footers as rows",
    }
    if used.header_line is not None:  # Only then has the format any lines to set aside.
        used = used.model_copy(update={"every_line": chosen.every_line})
    names = chosen.model_dump(exclude_defaults=True).keys() & used.model_dump(exclude_defaults=True)
    told = [text for name, text in words.items() if name in names]
    return [f"Read as chosen, with {', '.join(told)}."] if told else []


def on_classes(counts: dict[str, int], new: Collection[str]) -> str:
    """Of a file that made the classes. A typo or a filler is among the `new` or the rarest."""
    names = sorted(counts, key=lambda name: (name not in new, counts[name]))
    most = max(_NAMED_CLASSES, len(new))
    named = ", ".join(f"{listed([name])} ({counts[name]:,})" for name in names[:most])
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Classes from the file, with their rows: {named}{rest}."


def _on_labels(counts: ImportCounts, record: Import) -> list[str]:
    told = []
    if counts.replaced_labels:
        told.append(
            f"Of those, in place of labels imported earlier: {counts.replaced_labels:,} "
            f"(the first in row {counts.replaced_rows[0]})."
        )
    if counts.withdrawn_labels:
        told.append(f"Labels of the former column withdrawn: {counts.withdrawn_labels:,}.")
    if (change := record.column_change) and change["is_left_out"]:
        told.append(f"The model leaves {listed([change['old']])} out until you include it.")
    if counts.outdated_labels:
        how = "import the file again" if record.labels_only else "import them as labels"
        told.append(
            "Labels that came before and have been replaced since were left out: "
            f"{counts.outdated_labels:,}. To go back to them, {how}"
            + (" and choose to repeat it." if record.labels_only else ".")
        )
    return told


def _on_rows(counts: ImportCounts, project: Project) -> list[str]:
    told = []
    if counts.known_rows:
        told.append(f"Rows that were there already: {counts.known_rows:,}.")
    if counts.equal_rows:
        told.append(
            f"Added rows that equal earlier ones: {counts.equal_rows:,}. If they should not count "
            "twice, undo this import and send only the new rows."
        )
    if counts.changed_rows:
        told.append(
            f"Rows whose id is known but whose cells differ: {counts.changed_rows:,} "
            f"({listed(counts.changed_ids, 5)}). They were not added, and the stored rows stay as "
            f"they were. If they are new rows, and {listed([project.id_column or ''])} "
            "only counts the rows of each file, it is no id: "
            + ("undo this import, " if counts.added_rows else "")
            + "clear the id column in the settings, and append the file again."
        )
    return told

import json

from tests.support.project import Project


def lines(labels):
    rows = ({"text": f"Ticket {at}", "tags": each} for at, each in enumerate(labels))
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def imported(project):
    rows = project.export(source="imported")
    return {row["text"]: row["rowcall_label"] for row in rows}


def test_a_list_of_one_label_gives_that_class(owner):
    project = Project.create(owner, lines([["billing"], [], ["delivery"]]), label_column="tags")

    assert imported(project) == {"Ticket 0": "billing", "Ticket 2": "delivery"}


def test_classes_that_are_named_like_lists_keep_their_rows(owner):
    names = ['["billing"]', "[]", "billing", '["a", "b"]']
    content = lines([["billing"], [], "billing", ["a", "b"], None])
    project = Project.create(owner, content, label_column="tags", classes=names)

    assert imported(project) == {f"Ticket {at}": name for at, name in enumerate(names)}

from itertools import pairwise

from tests.api.test_changes import change_class, class_id, merge
from tests.support.project import ok, refusal


def rename(project, *names):
    for old, new in pairwise(names):
        ok(change_class(project, old, name=new))


def give(project, **answer):
    return project.post("/answers", answers=[{"row": 100, **answer}])


def meaning(project, **answer):
    ok(give(project, **answer))
    return project.label_of(100)[0]


def test_former_names_keep_their_class_through_renames_and_a_merge(project):
    rename(project, "cat", "lynx", "lion")
    assert [meaning(project, label=name) for name in ("CAT", "dog", "lynx")] == [
        "lion",
        "dog",
        "lion",
    ]

    ok(merge(project, "lion", "fox"))

    assert {meaning(project, label=name) for name in ("cat", "lynx", "lion")} == {"fox"}


def test_later_files_may_use_a_former_name(learned):
    rename(learned, "cat", "lion")
    row = {"tag": "Z", "weight": "1", "height": "1", "coat": "", "label": "cat"}
    labels = {"file": ("labels.csv", b"tag,label\nA-00099,cat\n")}

    ok(learned.post("/rows", rows=[row]))
    form = {"label_column": "label", "id_column": "tag"}
    ok(learned.request("POST", "/labels", data=form, files=labels))

    learned.settle()
    assert learned.label_of(100) == learned.label_of(301) == ("lion", "imported")


def test_a_name_means_the_last_class_that_had_it(project):
    rename(project, "dog", "hound")
    rename(project, "cat", "dog")
    assert meaning(project, label="dog") == "dog"
    ok(change_class(project, "dog", retired=True))
    assert "not a class" in refusal(give(project, label="dog"), 422)
    ok(change_class(project, "dog", retired=False))

    rename(project, "dog", "lion")
    assert meaning(project, label="dog") == "lion"

    ok(project.post("/classes", name="dog"))
    ok(merge(project, "dog", "fox"))
    assert meaning(project, label="dog") == "fox"


def test_an_id_keeps_its_class_when_names_are_swapped(project, learned):
    cat = class_id(project, "cat")
    rename(project, "cat", "spare")
    rename(project, "dog", "cat")
    rename(project, "spare", "dog")

    assert meaning(project, class_id=cat) == "dog"
    assert meaning(project, label="cat") == "cat"
    assert "not a class" in refusal(give(project, class_id=class_id(learned, "cat")), 422)
    assert "either" in refusal(give(project, class_id=cat, label="dog"), 422)
    assert "either" in refusal(give(project), 422)

"""An import says what it replaced, and a repeated one replaces nothing."""

from tests.support.project import ok
from tests.support.tables import CLASSES, animals, to_csv

MORE, TRUTH = animals(20, labeled=20, seed=1, first_id=300)
OTHER = [CLASSES[CLASSES.index(label) - 1] for label in TRUTH]


def send(project, path, content, **form):
    ok(project.request("POST", path, files={"file": ("file.csv", content)}, data=form))
    report = project.settle()["last_import"]
    assert report["state"] == "done", report["detail"]
    return report


def labels_file(labels, order=list):
    return to_csv(
        ["tag", "label"], order([f"A-{300 + at:05}", each] for at, each in enumerate(labels))
    )


def new_labels(project):
    return [item["label"] for item in project.labels()[300:320]]


def test_appending_a_file_again_keeps_the_corrections(learned):
    send(learned, "/rows", MORE)
    corrected = send(learned, "/labels", labels_file(OTHER[:3]))
    assert corrected["counts"]["replaced_rows"] == [301, 302, 303]
    assert "in place of labels imported earlier: 3" in corrected["detail"]
    etag = ok(learned.request("GET", "/labels")).headers["ETag"]

    again = send(learned, "/rows", MORE)

    assert new_labels(learned) == OTHER[:3] + TRUTH[3:]
    assert (again["counts"]["labels"], again["counts"]["outdated_labels"]) == (0, 3)
    assert "left out: 3" in again["detail"]
    assert ok(learned.request("GET", "/labels")).headers["ETag"] == etag


def test_a_longer_export_keeps_them_too_and_brings_its_own_changes(learned):
    send(learned, "/rows", MORE)
    send(learned, "/labels", labels_file(OTHER[:3]))
    lines = MORE.decode().splitlines()
    lines[20] = lines[20].replace(TRUTH[19], OTHER[19])

    counts = send(learned, "/rows", "\n".join([*lines, "Z,1,1,grey,cat"]).encode())["counts"]

    assert new_labels(learned) == OTHER[:3] + TRUTH[3:19] + OTHER[19:]
    assert (counts["labels"], counts["replaced_rows"], counts["outdated_labels"]) == (2, [320], 3)


def test_a_file_of_labels_may_go_back_unless_it_is_a_repeat(learned):
    send(learned, "/rows", MORE)
    send(learned, "/labels", labels_file(OTHER[:3]))
    send(learned, "/labels", labels_file(TRUTH[:2]))
    assert new_labels(learned)[:3] == [*TRUTH[:2], OTHER[2]]

    saved_otherwise = labels_file([each.upper() for each in OTHER[:3]], lambda rows: [*rows][::-1])
    assert send(learned, "/labels", saved_otherwise)["counts"]["outdated_labels"] == 2
    assert new_labels(learned)[:3] == [*TRUTH[:2], OTHER[2]]

    assert send(learned, "/labels", saved_otherwise, again=True)["counts"]["replaced_labels"] == 2
    assert new_labels(learned)[:3] == OTHER[:3]

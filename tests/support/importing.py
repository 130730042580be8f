"""Sending files to a project, and taking them back."""

from tests.support.project import ok


def send(project, path, content, name="more.csv", **form):
    return project.request("POST", path, files={"file": (name, content)}, data=form)


def imported(project, path, content, name="more.csv", **form):
    """The report of an import that must succeed."""
    ok(send(project, path, content, name, **form))
    report = project.settle()["last_import"]
    assert report["state"] == "done", report["detail"]
    return report


def change(project, **settings):
    return project.request("PATCH", json=settings)


def undo(project, import_id=None):
    import_id = import_id or project.get()["last_import"]["id"]
    return project.request("POST", f"/imports/{import_id}/undo")


def file_labels(project):
    project.settle()
    return {each["row"]: each["label"] for each in project.labels(source="imported")}

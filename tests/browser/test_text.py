"""What the Overview says about a table's text."""

import time

from playwright.sync_api import expect

from rowcall.db.models import Job
from rowcall.domain.nouns import Lane
from rowcall.services.stores import jobs
from tests.browser.screens import find_faults
from tests.support.project import Project
from tests.support.tables import to_csv


def test_the_overview_shows_how_text_is_read_and_how_far_its_embedding_is(page, server, api):
    content = to_csv(["note"], [[f"My card number {n} has not come yet"] for n in range(30)])
    project = Project.create(api, content, classes=["card", "refund"])
    page.goto(project.path)
    expect(page.locator("#text-reading")).to_contain_text("Text is read by its words and letters")

    with server.database.write() as session:  # A job that no worker is due to take.
        jobs.request(session, project.id, Lane.EMBED)
        job = jobs.of(session, project.id)[Lane.EMBED]
        jobs.report_progress(session, job, 0.4)
        session.get_one(Job, (project.id, Lane.EMBED)).retry_at = time.time() + 3600

    expect(page.locator("#embedding")).to_contain_text("40%")
    assert find_faults(page) == []
    assert len(project.lease(5)) == 5
    with server.database.write() as session:
        jobs.finish(session, job)
    expect(page.locator("#embedding")).to_be_hidden()

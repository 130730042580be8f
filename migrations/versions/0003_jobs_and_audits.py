"""Jobs, audits and certificates get records of their own, and imports become atomic."""

import io
import json
import time

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_LANES = ("import", "recount", "learn", "score", "embed", "review", "predict", "map", "purge")
_MOVED = (
    *("revision", "learned_revision", "scored_revision", "relabeled_round", "scored_round"),
    *("recounts_due", "review_requests", "reviews_done", "failure", "failure_count", "retry_at"),
    *("awaits_embeddings", "embedding_runs", "embedding_failure"),
    *("audit_requests", "certificate", "withdrawn"),
)
_Tables = dict[str, sa.Table]


def upgrade() -> None:
    _add_tables()
    _add_columns()
    connection, schema = op.get_bind(), sa.MetaData()
    schema.reflect(connection)
    tables = schema.tables
    for project in connection.execute(sa.select(tables["projects"])).all():
        has_stray_labels = _has_stray_labels(connection, tables, project)
        _move_jobs(connection, tables, project, has_stray_labels)
        _move_audit(connection, tables, project, has_stray_labels)
    # Not in batch mode, whose copy of the table would forget the ids of deleted projects.
    for name in _MOVED:
        op.drop_column("projects", name)
    op.drop_column("maps", "requested")
    op.drop_column("maps", "failure")


def _choice(*values: str) -> sa.Enum:
    return sa.Enum(*values, native_enum=False, length=20)


def _owner(table: str, column: str = "project_id", of: str = "projects") -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer, key, nullable=False)


def _add_tables() -> None:
    op.create_table(
        "jobs",
        _owner("jobs"),
        sa.Column("lane", _choice(*_LANES), nullable=False),
        sa.Column("wanted", sa.Integer, nullable=False),
        sa.Column("done", sa.Integer, nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("failure_count", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.Double),
        sa.PrimaryKeyConstraint("project_id", "lane", name="pk_jobs"),
    )
    op.create_table(
        "audits",
        _owner("audits"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("first_row", sa.Integer, nullable=False),
        sa.Column("last_row", sa.Integer, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("is_running", sa.Boolean, nullable=False),
        sa.Column("is_spent", sa.Boolean, nullable=False),
        sa.Column("report", sa.JSON, nullable=False),
        sa.Column("fewest_draws", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "number", name="pk_audits"),
    )
    op.create_table(
        "certificates",
        sa.Column("id", sa.Integer, nullable=False),
        _owner("certificates"),
        sa.Column("audit", sa.Integer),
        sa.Column("first_row", sa.Integer, nullable=False),
        sa.Column("last_row", sa.Integer, nullable=False),
        sa.Column("statement", sa.JSON),
        sa.Column("draws", sa.JSON, nullable=False),
        sa.Column("allowance", sa.Integer, nullable=False),
        sa.Column("issued_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_certificates"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_certificates_project_id", "certificates", ["project_id"])
    op.create_table(
        "withdrawals",
        _owner("withdrawals", "certificate_id", of="certificates"),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("certificate_id", name="pk_withdrawals"),
    )


def _add_columns() -> None:
    request = _choice("none", "now", "until_certified")
    for table, column in (
        ("projects", sa.Column("audit_request", request, nullable=False, server_default="none")),
        # Which model made the older vectors is not known, so they are embedded again.
        ("embedding_chunks", sa.Column("model", sa.Text, nullable=False, server_default="")),
        ("answers", sa.Column("import_id", sa.Integer)),
        (
            "imports",
            sa.Column("is_given_up", sa.Boolean, nullable=False, server_default=sa.false()),
        ),
        ("imports", sa.Column("round", sa.Integer)),
        ("imports", sa.Column("first_row", sa.Integer)),
        ("imports", sa.Column("digest", sa.Text)),
    ):
        op.add_column(table, column)
    staged = sa.text("import_id IS NOT NULL")
    op.create_index(
        "ix_answers_import_id_row",
        "answers",
        ["import_id", "row"],
        sqlite_where=staged,
        postgresql_where=staged,
    )


def _has_stray_labels(connection: sa.Connection, tables: _Tables, project: sa.Row) -> bool:
    """An import that broke off could store labels, and neither void the audit nor tell pollers."""
    answers, imports, rounds = (tables[name].c for name in ("answers", "imports", "rounds"))
    last_round = sa.select(sa.func.max(rounds.created_at)).where(rounds.project_id == project.id)
    since = (project.certificate or {}).get("issued_at") or connection.scalar(last_round) or 0
    broken = (imports.project_id == project.id, imports.state != "done", imports.attempt > 0)
    later = (
        answers.project_id == project.id,
        answers.kind == "imported",
        answers.created_at > since,
    )
    visible = sa.exists().where(*later, answers.row <= project.row_count)
    return connection.scalar(sa.select(sa.exists().where(*broken) & visible))


def _move_jobs(
    connection: sa.Connection, tables: _Tables, project: sa.Row, has_stray_labels: bool
) -> None:
    def find(table: str, **values: object) -> sa.Row | None:
        query = sa.select(tables[table]).filter_by(project_id=project.id, **values)
        return connection.execute(query).first()

    drawn, pending = find("maps"), find("imports", state="pending")
    wanted_and_done = {
        "import": (pending is not None, 0),
        "recount": (project.recounts_due, 0),
        "learn": (project.revision + has_stray_labels, project.learned_revision),
        "score": (project.scored_round < project.relabeled_round, 0),
        "embed": (project.awaits_embeddings, 0),
        "review": (project.review_requests, project.reviews_done),
        "map": (bool(drawn and drawn.requested), 0),
        "purge": (project.deleted, 0),
    }
    jobs = {
        lane: {
            "wanted": int(wanted),
            "done": done,
            "failure": None,
            "failure_count": 0,
            "retry_at": 0,
        }
        for lane, (wanted, done) in wanted_and_done.items()
    }
    if project.embedding_failure:
        jobs["embed"] |= {"failure": project.embedding_failure, "failure_count": 1}
    if drawn and drawn.failure:
        jobs["map"] |= {"failure": drawn.failure, "failure_count": 1}
    # One count served all lanes. Any other that is open starts afresh, and soon shows its own.
    failing = [
        job
        for lane, job in jobs.items()
        if lane in ("learn", "score") and job["wanted"] > job["done"]
    ]
    if project.failure and failing and not project.deleted:
        failing[0] |= {
            name: getattr(project, name) for name in ("failure", "failure_count", "retry_at")
        }
    records = [{"project_id": project.id, "lane": lane} | job for lane, job in jobs.items()]
    connection.execute(tables["jobs"].insert(), records)


def _move_audit(
    connection: sa.Connection, tables: _Tables, project: sa.Row, has_stray_labels: bool
) -> None:
    def add(table: str, **values: object) -> sa.CursorResult:
        return connection.execute(tables[table].insert().values(values))

    states = tables["method_states"]
    mine = states.c.project_id == project.id
    frozen, packed = (
        connection.scalar(sa.select(states.c.arrays).where(mine, states.c.name == name))
        for name in ("frozen", "audit")
    )
    connection.execute(states.delete().where(mine, states.c.name.in_(["frozen", "audit"])))
    ledger = json.loads(np.load(io.BytesIO(packed))["ledger"].tobytes()) if packed else {}

    request = "until_certified" if ledger.get("wanted") else "none"
    if project.audit_requests > ledger.get("requests", 0):
        request = "now"
    connection.execute(
        tables["projects"].update().filter_by(id=project.id).values(audit_request=request)
    )
    if not ledger.get("audits"):
        return
    is_current = (ledger["generation"], ledger["rows"]) == (project.generation, project.row_count)
    fault = _fault(connection, tables, project, has_stray_labels)
    is_running = bool(frozen) and is_current and not fault
    batch = {"project_id": project.id, "first_row": 1, "last_row": ledger["rows"]}
    add(
        "audits",
        **batch,
        number=ledger["audits"],
        attempt=ledger["audits"],
        is_running=is_running,
        is_spent=True,
        report=ledger["report"],
        fewest_draws=ledger["fewest_draws"],
    )
    if is_running:
        name = f"frozen {ledger['audits']}"
        add("method_states", project_id=project.id, name=name, arrays=_converted(frozen))
    elif frozen and fault:
        _reopen(connection, tables, project, fault)
    if not (project.certificate or project.withdrawn):
        return
    statement = dict(project.certificate or {})
    (certificate_id,) = add(
        "certificates",
        **batch,
        audit=ledger["audits"],
        issued_at=statement.pop("issued_at", time.time()),
        statement=statement or sa.null(),
        draws=ledger["certified"] or [],
        allowance=ledger["allowance"],
    ).inserted_primary_key
    if reason := fault if project.certificate else project.withdrawn:
        add("withdrawals", certificate_id=certificate_id, reason=reason, created_at=time.time())


def _fault(
    connection: sa.Connection, tables: _Tables, project: sa.Row, has_stray_labels: bool
) -> str | None:
    """Why the project's audit proves nothing, if so."""
    if has_stray_labels:
        return "An import that broke off had changed some labels."
    labels = tables["row_labels"].c
    imported = sa.exists().where(
        labels.project_id == project.id,
        labels.source == "imported",
        labels.row <= project.row_count,
    )
    if connection.scalar(sa.select(imported)):
        return "It took the labels from a file as right, though no person had checked them."
    return None


def _reopen(connection: sa.Connection, tables: _Tables, project: sa.Row, fault: str) -> None:
    """The audit has ended, so a round must follow."""
    jobs = tables["jobs"]
    learn = jobs.update().filter_by(project_id=project.id, lane="learn")
    connection.execute(learn.values(wanted=jobs.c.wanted + 1))
    what = "The certificate is withdrawn." if project.certificate else "The audit starts again."
    mine = tables["projects"].update().filter_by(id=project.id)
    connection.execute(mine.values(state="auditing", detail=f"{what} {fault}"))


def _converted(frozen: bytes) -> bytes:
    """The same audit, with empty strata for unverified labels, and no second looks."""
    arrays, packed = dict(np.load(io.BytesIO(frozen))), io.BytesIO()
    rows, grades = len(arrays["places"]), len(arrays["grade_counts"])
    arrays["grade_counts"] = np.append(arrays["grade_counts"], np.zeros(grades))
    arrays["grade_weights"] = np.append(arrays["grade_weights"], np.ones(grades))
    stakes = np.arange(0.05, 1, 0.1)
    arrays["stake_shares"] = stakes**2 / (stakes**2).sum()
    arrays["is_sure"] = np.zeros(2 * grades, dtype=bool)
    arrays["minority"] = np.array([rows - arrays.pop("largest_class").item(), rows])
    np.savez(packed, **arrays)
    return packed.getvalue()

"""Every route of the app, as every kind of caller. A new route fails here until it has a rule."""

import re

import httpx
from fastapi.routing import iter_route_contexts

from rowcall.web.application import create_app
from tests.support.project import Project
from tests.support.tables import animals

ANYONE = {"nobody", "stranger", "admin", "reader", "annotator", "owner"}
SIGNED_IN, ADMINS = ANYONE - {"nobody"}, {"admin"}
OWNERS, LABELERS, PULLERS = {"owner"}, {"owner", "annotator"}, {"owner", "reader"}
MEMBERS = LABELERS | PULLERS

# "@" is a page's project and "api@" the API's. Any path parameter is "*".
RULES = [
    (ANYONE, "GET /healthz, GET /login, POST /login, GET /setup/*, POST /setup/*"),
    (ANYONE, "GET /invitation/*, POST /invitation/*, POST /logout"),
    (SIGNED_IN, "GET /, GET /docs, GET api/openapi.json, GET api/projects, PUT api/password"),
    (SIGNED_IN, "GET /account, POST /account/password, POST /account/tokens"),
    (SIGNED_IN, "POST /account/tokens/*/revoke, GET api/tokens, POST api/tokens"),
    (SIGNED_IN, "DELETE api/tokens/*"),
    (ADMINS, "GET /admin, POST /admin/users, POST /admin/users/invitation"),
    (ADMINS, "POST /admin/users/change, GET api/users, POST api/users, PATCH api/users/*"),
    (ADMINS, "POST api/users/*/invitation, GET api/workers, POST api/projects, GET /projects/new"),
    (ADMINS, "POST /projects/new, POST /projects/new/*, POST /projects/new/*/preview"),
    (MEMBERS, "GET @, GET @/live, GET @/certificate, GET api@, GET api@/overview"),
    (MEMBERS, "GET api@/rounds, GET api@/columns, GET api@/classes, GET api@/certificate"),
    (MEMBERS, "GET api@/certificates"),
    (LABELERS, "GET @/label, POST @/label/deck, GET @/label/answered/*, POST api@/queue"),
    (LABELERS, "DELETE api@/queue, POST api@/answers, DELETE api@/answers/*, POST api@/skips"),
    (PULLERS, "GET @/rows, GET @/rows/*, GET @/map, POST @/export, GET api@/labels"),
    (PULLERS, "GET api@/export, POST api@/predict, GET api@/rows, GET api@/rows/*"),
    (PULLERS, "GET @/rules, GET api@/rules"),
    (OWNERS, "GET @/rules/new, POST @/rules, POST @/rules/*/delete, POST @/rules/*/resume"),
    (OWNERS, "GET @/label/offers/*, GET api@/rules/offers, POST api@/rules/preview"),
    (OWNERS, "POST api@/rules, DELETE api@/rules/*, POST api@/rules/*/resume"),
    (PULLERS, "GET api@/map, POST api@/map, GET api@/imports, GET api@/groups"),
    (OWNERS, "POST @/retry, POST @/pause, POST @/audit, POST @/target, POST @/export/answers"),
    (OWNERS, "POST @/find, POST @/stop, POST api@/stop"),
    (OWNERS, "GET @/rows/*/ruling, POST @/rows/*/ruling, GET @/review, GET @/review/check"),
    (OWNERS, "POST @/review/check, POST @/review/set-aside, GET @/settings, POST @/settings"),
    (OWNERS, "POST @/settings/archive, POST @/settings/delete, POST @/settings/target"),
    (OWNERS, "GET @/settings/columns, POST @/settings/columns, GET @/settings/method"),
    (OWNERS, "POST @/settings/method, GET @/settings/classes, POST @/settings/classes"),
    (OWNERS, "POST @/settings/classes/merge, POST @/settings/classes/*, GET @/settings/data"),
    (OWNERS, "POST @/settings/data/rows, POST @/settings/data/labels, GET @/settings/team"),
    (OWNERS, "POST @/settings/team, POST @/settings/team/members"),
    (OWNERS, "POST @/settings/team/members/remove, PATCH api@, DELETE api@, POST api@/audit"),
    (OWNERS, "POST api@/retry, GET api@/answers, POST api@/rows, POST api@/labels"),
    (OWNERS, "PUT api@/rows/*/ruling, DELETE api@/rows/*/ruling"),
    (OWNERS, "POST api@/classes, PATCH api@/classes/*, POST api@/classes/*/merge"),
    (OWNERS, "GET api@/members, PUT api@/members/*, DELETE api@/members/*, GET api@/team"),
    (OWNERS, "PUT api@/members/*/set-aside, DELETE api@/members/*/set-aside"),
    (OWNERS, "GET api@/review, POST api@/review, POST api@/imports/*/undo"),
    (OWNERS, "POST @/settings/columns/special, POST @/settings/data/labels/columns"),
    (OWNERS, "POST @/settings/data/mend, POST @/settings/data/*/undo"),
    (OWNERS, "GET api@/llm, PUT api@/llm, DELETE api@/llm, POST api@/llm/example"),
    (OWNERS, "GET @/settings/llm, POST @/settings/llm, POST @/settings/llm/off"),
    (OWNERS, "POST @/settings/llm/example"),
    (PULLERS, "GET api@/suggestions"),
    (OWNERS, "POST api@/suggestions, DELETE api@/suggestions/*, POST @/settings/data/suggestions"),
    (OWNERS, "POST @/settings/data/suggestions/columns, POST @/settings/data/suggestions/*/remove"),
    (OWNERS, "POST @/settings/data/suggestions/from-labels"),
]
ALLOWED = {route: callers for callers, routes in RULES for route in routes.split(", ")}

# Valid values by field name, so that a request gets as far as the permission check.
VALUES = {
    **dict.fromkeys(
        ["row", "count", "rounds", "class_id", "merged", "into", "upload_id", "token_id"], 1
    ),
    **dict.fromkeys(["user", "name", "secret", "current", "new", "password"], "bystander"),
    "answers": [{"row": 1, "label": "cat"}],
    "rows": [{"tag": "Z", "weight": "1", "height": "1", "coat": ""}],
    "label": "cat",
    "conditions": [{"column": "coat", "equals": "grey"}],
    "where": '[{"column": "coat", "equals": "grey"}]',
    "rule_id": 2**30,
    "role": "reader",
    "percent": 99,
    "address": "http://127.0.0.1/v1",
    "model": "none",
    "max_rows": 1,
    "source_id": 2**30,
    "import_id": 2**30,
}


def rule_name(method, path):
    path = path.replace("/api/v1", "api").replace("/projects/{project_id}", "@")
    return f"{method} {re.sub(r'{[a-z_]+}', '*', path)}"


def send(client, method, route, values):
    def required(fields):
        return {each.name: values[each.name] for each in fields if each.field_info.is_required()}

    body, fields = {}, route.dependant.body_params
    if route.path.startswith("/api/") and [each.name for each in fields] == ["body"]:
        model = getattr(fields[0].field_info.annotation, "model_fields", {})
        body["json"] = {name: values[name] for name, each in model.items() if each.is_required()}
    elif fields:
        body["data"] = required(each for each in fields if each.name != "file")
        body["files"] = {each.name: ("t.csv", b"a\n1\n") for each in fields if each.name == "file"}
    query = required(each for each in route.dependant.query_params if each.name != "query")
    query |= {"column": "coat"} if route.path.endswith("/groups") else {}
    return client.request(method, route.path.format(**values), params=query, **body)


def outcome(reply):
    if "www-authenticate" in reply.headers or reply.headers.get("location", "").startswith(
        "/login?next="
    ):
        return "sign in"
    if reply.status_code == 404 and "not a member" in reply.text:
        return "hidden"
    return {403: "forbidden", 500: "crashed"}.get(reply.status_code, "let in")


def expected(name, caller):
    if caller in ALLOWED[name]:
        return "let in"
    if caller == "nobody":
        return "sign in"
    return "hidden" if "@" in name and caller not in MEMBERS else "forbidden"


def test_every_route_lets_in_exactly_those_who_may_use_it(server, owner):
    project = Project.create(owner, animals(60, labeled=30)[0], label_column="label", audit=False)
    for role in MEMBERS:
        project.join(server, f"walking-{role}", role)
    tokens = {
        name: server.client(f"walking-{name}", admin=name == "admin").headers for name in SIGNED_IN
    }
    routes = list(iter_route_contexts(create_app(server.config, server.database).routes))
    walked = {rule_name(m, route.path): (m, route) for route in routes for m in route.methods or ()}
    assert sorted(walked) == sorted(ALLOWED)
    assert [route.path for route in routes if not route.methods] == ["/static"]

    wrong = []
    for caller in sorted(ANYONE):
        with httpx.Client(
            base_url=server.url, headers=tokens.get(caller), trust_env=False, timeout=120
        ) as client:
            for name, (method, route) in walked.items():
                reply = send(client, method, route, VALUES | {"project_id": project.id})
                if outcome(reply) != expected(name, caller):
                    wrong.append((name, caller, reply.status_code))
    assert wrong == []

import { OFFLINE, problemIn } from "../problems.js";

const PATIENCE_MS = 15_000;

/** A request that failed. Its status is 0 if no reply came. */
export class Failure extends Error {
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

/** The requests of the Label screen. */
export class Server {
  constructor(user, project) {
    this.user = user;
    this.page = `/projects/${project}/label`;
    this.api = `/api/v1/projects/${project}`;
  }

  /** The server sends no card again that is `loaded` already. */
  async lease(count, loaded) {
    const have = new Map(loaded.map((card) => [card.dataset.row, card]));
    const query = [`count=${count}`, ...[...have.keys()].map((row) => `have=${row}`)];
    const deck = parse(await call(this.user, "POST", `${this.page}/deck?${query.join("&")}`));
    // A guess lasts only as long as the server repeats it, since an audit may have begun.
    for (const card of loaded) card.dataset.guess = "";
    const cards = [...deck.children].map((lease) => {
      const card = lease.firstElementChild ?? have.get(lease.dataset.row);
      card.dataset.guess = lease.dataset.guess;
      return card;
    });
    return { ...deck.dataset, cards };
  }

  async answeredCard(row) {
    return parse(await call(this.user, "GET", `${this.page}/answered/${row}`));
  }

  async offers({ row, as_of }) {
    return parse(await call(this.user, "GET", `${this.page}/offers/${row}?as_of=${as_of}`));
  }

  async addRule(condition, label) {
    const { text, status } = await exchange(this.user, "POST", `${this.api}/rules`, { conditions: [condition], label });
    return { ...JSON.parse(text), isNew: status === 201 };
  }

  deleteRule({ id }) {
    return call(this.user, "DELETE", `${this.api}/rules/${id}`);
  }

  send(actions) {
    const [{ kind, row, as_of, note, flag, key }] = actions;
    const query = new URLSearchParams(as_of === undefined ? { key } : { key, as_of });
    if (kind === "undo") return call(this.user, "DELETE", `${this.api}/answers/${row}?${query}`);
    if (kind === "skip") return call(this.user, "POST", `${this.api}/skips`, { row, as_of, note, flag, key });
    // An answer that release 0.1.0 left unsent has only its label.
    const answers = actions.map(({ row, as_of, class_id, label, key }) => ({ row, as_of, key, ...(class_id ? { class_id } : { label }) }));
    return call(this.user, "POST", `${this.api}/answers`, { answers });
  }

  release() {
    return call(this.user, "DELETE", `${this.api}/queue`);
  }
}

const call = async (...request) => (await exchange(...request)).text;

async function exchange(user, method, url, json) {
  let reply, text;
  try {
    reply = await fetch(url, {
      method,
      body: json && JSON.stringify(json),
      headers: { "Content-Type": "application/json", "X-Rowcall-User": user },
      keepalive: url.startsWith("/api/"), // These should arrive even if the page is closing.
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    text = await reply.text();
  } catch {
    throw new Failure(0, OFFLINE);
  }
  if (reply.status === 401 || reply.type === "opaqueredirect") {
    throw new Failure(401, "Your login has expired.");
  }
  if (reply.ok) return { text, status: reply.status };
  throw new Failure(reply.status, problemIn(reply.status, reply.headers.get("Content-Type"), text));
}

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

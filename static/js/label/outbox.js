/**
 * Answers, undos and skips that the server has not confirmed.
 *
 * They live in localStorage, which outlasts the page and is shared by its tabs. It has no locks, so
 * each action is an item of its own: tabs that rewrote one list would lose each other's changes.
 */
export class Outbox {
  #prefix;
  #unstored = [];

  constructor(user, project) {
    const name = `rowcall.outbox.${user}.${project}`;
    this.#prefix = `${name}.`;
    // Release 0.1.0 kept one list. Two tabs that both take it over write the same items.
    attempt(() => {
      this.#unstored = (JSON.parse(localStorage.getItem(name)) ?? []).map((action, at) => ({ ...action, at }));
      this.#store();
      if (this.durable) localStorage.removeItem(name);
    });
  }

  /** False while the browser refuses to store, so that closing the page would lose something. */
  get durable() {
    return !this.#unstored.length;
  }

  /** Those that wait to be sent, oldest first. */
  get actions() {
    return this.#all().filter((action) => !action.refusal);
  }

  /** Those that the server will never take. They stay until someone has dealt with them. */
  get refused() {
    return this.#all().filter((action) => action.refusal);
  }

  /** Returns the action's key. The server ignores a key that it has seen, so any tab may send it. */
  add(action) {
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const at = Math.max(Date.now(), (this.#all().at(-1)?.at ?? 0) + 1);
    this.#unstored.push({ ...action, key, at });
    this.#store();
    return key;
  }

  /** A saved action also makes up for an earlier one on its row that was refused. */
  confirm(saved) {
    const isMended = (old) => saved.some(({ row, at }) => row === old.row && at > old.at);
    this.remove([...saved, ...this.refused.filter(isMended)]);
  }

  refuse(action, refusal) {
    if (!this.actions.some(({ key }) => key === action.key)) return; // Another tab was first.
    this.remove([action]);
    this.#unstored.push({ ...action, refusal });
    this.#store();
  }

  remove(actions) {
    const keys = new Set(actions.map((action) => action.key));
    this.#unstored = this.#unstored.filter((action) => !keys.has(action.key));
    attempt(() => keys.forEach((key) => localStorage.removeItem(this.#prefix + key)));
  }

  /** What can go out in one request: a run of answers, or one undo or skip. */
  next(most) {
    const actions = this.actions.slice(0, most);
    const end = actions.findIndex((action) => action.kind !== "answer");
    return end < 0 ? actions : actions.slice(0, Math.max(end, 1));
  }

  /** Rows that are dealt with here, though the server still counts them as leased. */
  settledRows() {
    const last = new Map(this.actions.map((action) => [action.row, action.kind]));
    return new Set([...last.keys()].filter((row) => last.get(row) !== "undo"));
  }

  #all() {
    const names = attempt(() => Object.keys(localStorage)) ?? [];
    const read = (name) => attempt(() => JSON.parse(localStorage.getItem(name)));
    const stored = names.filter((name) => name.startsWith(this.#prefix)).map(read).filter(Boolean);
    return [...stored, ...this.#unstored].sort((one, other) => one.at - other.at || (one.key < other.key ? -1 : 1));
  }

  /** In order, or another tab could send an action ahead of one that it cannot see. */
  #store() {
    attempt(() => {
      for (let action; (action = this.#unstored[0]); this.#unstored.shift()) {
        localStorage.setItem(this.#prefix + action.key, JSON.stringify(action));
      }
    });
  }
}

/** Storage may be full, or forbidden. */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * Answers, undos and skips that the server has not confirmed, oldest first.
 * They live in localStorage, which outlasts the page and is shared by its tabs.
 */
export class Outbox {
  #name;
  #inMemory = null;

  constructor(user, project) {
    this.#name = `rowcall.outbox.${user}.${project}`;
  }

  /** False once the browser has refused to store, so that closing the page would lose them. */
  get durable() {
    return this.#inMemory === null;
  }

  get actions() {
    try {
      return this.#inMemory ?? JSON.parse(localStorage.getItem(this.#name)) ?? [];
    } catch {
      return [];
    }
  }

  add(action) {
    // The server ignores an answer whose key it has seen, which makes sending twice harmless.
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#store([...this.actions, { ...action, key }]);
  }

  remove(done) {
    const keys = new Set(done.map((action) => action.key));
    this.#store(this.actions.filter((action) => !keys.has(action.key)));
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

  #store(actions) {
    try {
      localStorage.setItem(this.#name, JSON.stringify(actions));
      this.#inMemory = null;
    } catch {
      this.#inMemory = actions;
    }
  }
}

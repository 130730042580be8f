import { Failure } from "./server.js";

const DECK_SIZE = 5;
const BATCH = 50;
const WAIT_MS = { short: 500, trouble: 2000, idle: 30_000 };

/**
 * Sends the outbox, then refills the deck, one request at a time. That keeps answers and undos in
 * order, and keeps a row that was just answered from coming back in a reply that overtook it.
 * Other tabs send the same actions in the same order, and their keys make each count once.
 */
export class Sync {
  /** Why the server cannot be worked with just now, if so. */
  trouble = null;
  /** What the server last said about the project. */
  news = null;
  #running = false;
  #again = false;
  #timer;
  #wasAway = false;
  #shortReplies = 0;

  constructor({ server, outbox, deck, onChange }) {
    Object.assign(this, { server, outbox, deck, onChange });
  }

  /** While the tab was hidden, another may have answered its rows or changed the login. */
  resume() {
    this.#wasAway = true;
    this.run();
  }

  /** A last try, which nobody waits for. What it does not deliver stays for the next visit. */
  leave() {
    if (this.trouble) return;
    const batch = this.outbox.next(BATCH);
    if (batch.length) this.server.send(batch).catch(() => {});
    this.server.release().catch(() => {});
  }

  async run() {
    this.#again = this.#running;
    if (this.#running) return;
    this.#running = true;
    clearTimeout(this.#timer);
    try {
      // Rows first, so that labeling can go on while only the saving fails.
      if (this.trouble || this.#wasAway) await this.#refill();
      await this.#flush();
      await this.#refill();
      this.trouble = null;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.trouble = error;
    } finally {
      this.#running = false;
      this.#timer = setTimeout(() => document.hidden || this.run(), this.#pause());
      if (this.#again && !this.trouble) this.run();
      this.onChange();
    }
  }

  #pause() {
    if (this.trouble) return WAIT_MS.trouble;
    if (!this.#shortReplies) return WAIT_MS.idle;
    return this.#shortReplies < 60 || this.news.state === "importing" ? WAIT_MS.short : WAIT_MS.trouble;
  }

  /** Only what waits now, so that a fast typist cannot keep the deck from being refilled. */
  async #flush() {
    let left = this.outbox.actions.length;
    let most = BATCH;
    for (let batch; left > 0 && (batch = this.outbox.next(most)).length; ) {
      try {
        await this.server.send(batch);
        this.outbox.confirm(batch);
      } catch (error) {
        if (error.status !== 422) throw error;
        // A batch is all or nothing. One by one, only the faulty answer is refused.
        most = 1;
        if (batch.length > 1) continue;
        this.outbox.refuse(batch[0], error.message);
      }
      left -= batch.length;
      this.onChange();
    }
  }

  async #refill() {
    const keepTop = !this.#wasAway;
    const count = Math.min(DECK_SIZE + this.outbox.settledRows().size, BATCH);
    this.news = await this.server.lease(count, [...this.deck.cards]);
    this.deck.refill(this.news.cards, this.outbox.settledRows(), { keepTop });
    if (!keepTop) this.#wasAway = false;
    const isShort = this.deck.cards.length < DECK_SIZE;
    this.#shortReplies = isShort ? this.#shortReplies + 1 : 0;
    this.onChange();
  }
}

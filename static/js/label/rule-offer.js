import { placeOf } from "./deck.js";
import { byId } from "./view.js";

const STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 };
const conditionOf = (offer) => JSON.parse(offer.dataset.condition);

/** An owner's offer to turn the row on the screen into a rule. Unlike an answer, it needs the server. */
export class RuleOffer {
  /** The row that it is open for. */
  card = null;
  isSaving = false;
  #offers = [];
  #chosen = 0;
  #opened = 0;
  /** That of the last rule, which the next offer starts from. */
  #column;

  constructor(server) {
    this.server = server;
    byId("offers")?.addEventListener("click", ({ target }) => {
      const chip = target.closest("[data-column]");
      if (chip) this.#choose(Number(chip.dataset.column));
    });
  }

  async open(card) {
    const turn = ++this.#opened;
    this.card = card;
    this.#show("Counting the rows like this one…");
    try {
      const found = await this.server.offers(placeOf(card));
      if (turn === this.#opened) this.#show(found);
    } catch (error) {
      if (turn === this.#opened) this.#show("", error.message);
    }
  }

  close() {
    if (!this.card) return;
    this.#opened++;
    this.card = null;
    byId("offer").hidden = true;
  }

  actionFor({ key }) {
    return this.card && STEPS[key] && (() => this.#choose(this.#chosen + STEPS[key]));
  }

  /** Whether a count and examples are on the screen. No rule is saved unseen. */
  get isReady() {
    return Boolean(this.card && this.#offers.length) && !this.isSaving;
  }

  /** Returns the rule, or nothing if it was not saved. */
  async save(label) {
    this.isSaving = true;
    byId("offer").ariaBusy = "true";
    const condition = conditionOf(this.#offers[this.#chosen]);
    this.#column = condition.column;
    try {
      return await this.server.addRule(condition, label);
    } catch (error) {
      const outcome = error.status ? "The rule was not saved." : "The rule may not have been saved.";
      byId("offer-problem").textContent = `${outcome} ${error.message}`;
      return undefined;
    } finally {
      this.isSaving = false;
      byId("offer").ariaBusy = "false";
    }
  }

  #show(content, problem = "") {
    byId("offers").replaceChildren(content);
    byId("offer-problem").textContent = problem;
    byId("offer").hidden = false;
    this.#offers = [...byId("offers").querySelectorAll("[data-condition]")];
    this.#choose(Math.max(0, this.#offers.findIndex((offer) => conditionOf(offer).column === this.#column)));
    byId("offer").scrollIntoView({ block: "nearest" });
  }

  #choose(index) {
    if (!this.isReady) return;
    this.#chosen = (index + this.#offers.length) % this.#offers.length;
    this.#offers.forEach((offer, at) => (offer.hidden = at !== this.#chosen));
    byId("offers").querySelectorAll("[data-column]").forEach((chip, at) => {
      chip.ariaPressed = chip.classList.toggle("chosen", at === this.#chosen);
    });
  }
}

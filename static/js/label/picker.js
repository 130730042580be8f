import { distance } from "../class-search.js";

/** The class buttons, and the field that filters them when there are too many for digit keys. */
export class Picker {
  #matches = [];
  #chosen = 0;

  constructor(classes, onPick) {
    this.list = document.getElementById("classes");
    this.filter = document.getElementById("filter");
    this.options = [...this.list.children].map((button, index) => ({ button, choice: classes[index] }));
    for (const { button, choice } of this.options) {
      button.addEventListener("click", () => onPick(choice) && this.#confirm(button));
    }
    this.filter?.addEventListener("input", () => this.#narrow());
    // On a phone, focus would put the keyboard over the row.
    if (matchMedia("(hover: hover)").matches) this.filter?.focus();
  }

  get isTyping() {
    return Boolean(this.filter?.value);
  }

  /** What a key does here, if anything. */
  actionFor(event) {
    if (this.filter) return this.#filterAction(event);
    // By place as well, since some keyboards need Shift for their digits.
    const byPlace = event.shiftKey ? null : event.code.match(/^Digit(\d)$/)?.[1];
    const option = this.options.find(({ button }) => [event.key, byPlace].includes(button.dataset.key));
    return option && (() => option.button.click());
  }

  #filterAction(event) {
    if (event.key.length === 1 && event.key !== " ") this.filter.focus();
    if (event.target !== this.filter) return undefined;
    return {
      Enter: () => this.#matches[this.#chosen]?.button.click(),
      ArrowDown: () => this.#choose(this.#chosen + 1),
      ArrowUp: () => this.#choose(this.#chosen - 1),
      Escape: () => this.#clear(),
    }[event.key];
  }

  #narrow() {
    const typed = this.filter.value;
    const ranked = this.options
      .map((option) => ({ ...option, distance: typed.trim() ? distance(option.choice.label, typed) : 0 }))
      .filter((option) => option.distance < Infinity)
      .sort((one, other) => one.distance - other.distance);
    this.list.replaceChildren(...ranked.map(({ button }) => button));
    this.#matches = typed.trim() ? ranked : [];
    this.#choose(0);
  }

  #choose(index) {
    this.#chosen = Math.max(0, Math.min(index, this.#matches.length - 1));
    const chosen = this.#matches[this.#chosen]?.button;
    for (const { button } of this.options) button.classList.toggle("chosen", button === chosen);
    chosen?.scrollIntoView({ block: "nearest" });
  }

  #clear() {
    this.filter.value = "";
    this.#narrow();
  }

  #confirm(button) {
    if (this.isTyping) this.#clear();
    const glow = getComputedStyle(button).getPropertyValue("--accent-soft");
    button.animate([{ background: glow, offset: 0 }], 400);
  }
}

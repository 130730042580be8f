export const rowOf = (card) => Number(card.dataset.row);

/** What an action names its row by. After an import is undone, another row may get the number. */
export const placeOf = (card) => ({ row: rowOf(card), as_of: Number(card.dataset.asOf) });

/** The rows that are loaded and not yet answered. The first one is on the screen. */
export class Deck {
  cards = [];
  #returned = new WeakSet();

  get top() {
    return this.cards[0];
  }

  take() {
    return this.cards.shift();
  }

  putBack(card) {
    this.#returned.add(card);
    this.cards = [card, ...this.cards.filter((other) => rowOf(other) !== rowOf(card))];
  }

  /**
   * Follow the server's leases. A row that is being read stays, or the next key would label a row
   * that nobody has looked at. So does one that was undone, which the server may not know yet.
   */
  refill(leased, settledRows, { keepTop }) {
    const open = new Map(leased.map((card) => [rowOf(card), card]));
    settledRows.forEach((row) => open.delete(row));
    const stays = (card) =>
      open.has(rowOf(card)) || this.#returned.has(card) || (keepTop && card === this.top);
    this.cards = this.cards.filter(stays);
    this.cards.forEach((card) => open.delete(rowOf(card)));
    this.cards.push(...open.values());
  }
}

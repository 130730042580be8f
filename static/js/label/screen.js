// The Label screen: what each key and button does. Nothing here waits for a save.

import { ignoreSecondClicks } from "../double-clicks.js";
import { reloadForTable, reloadFrom, takeClassNews } from "./class-news.js";
import { Deck, placeOf } from "./deck.js";
import { Outbox } from "./outbox.js";
import { Picker } from "./picker.js";
import { RuleOffer } from "./rule-offer.js";
import { Server } from "./server.js";
import { Sync } from "./sync.js";
import { byId, drawNews, drawRecent, drawRow, drawRule, drawSaving } from "./view.js";

const UNDO_DEPTH = 100;

const page = byId("work").dataset;
const classes = JSON.parse(page.classes);
const names = classes.map(({ label }) => label);
const server = new Server(page.user, page.project);
const outbox = new Outbox(page.user, page.project);
const deck = new Deck();
const sync = new Sync({ server, outbox, deck, onChange: draw });
const offer = new RuleOffer(server);
const picker = new Picker(classes, (choice) => (offer.card ? offer.isReady && makeRule(choice) : settle({ kind: "answer", ...choice })));

/**
 * Answers and skips that can be undone, oldest first. A changed answer has `was`, its old class,
 * and one that made a rule has that `rule`.
 */
let history = JSON.parse(page.recent).reverse();
/** The earlier answer that is on the screen in place of the deck. */
let changing = null;
/** Keys wait while a card is fetched or a rule is deleted. */
let isWaiting = false;

const shownCard = () => (isWaiting || offer.isSaving ? undefined : (changing?.card ?? deck.top));

function draw() {
  if (sync.news && outbox.durable) {
    if (sync.news.table !== page.table) return reloadForTable();
    if (sync.news.classes !== page.classes) return reloadFrom(names);
  }
  const refused = new Set(outbox.refused.map(({ key }) => key));
  history = history.filter(({ key }) => !refused.has(key));
  if (changing || offer.card !== deck.top) offer.close();
  drawRow(changing?.card ?? deck.top, changing);
  drawRule(!changing && !offer.card && history.at(-1)?.rule);
  drawNews(sync.news, sync.trouble);
  drawSaving(outbox, sync.trouble);
  drawRecent(history, outbox, change);
}

/** `entry` is what the action adds to the history, if anything. */
function submit(action, entry) {
  const key = outbox.add(action);
  if (entry) history = [...history, { ...action, ...entry, key }].slice(-UNDO_DEPTH);
  byId("unshown").textContent = "";
  draw();
  sync.run();
}

/** Answer or skip the row on the screen. Returns whether there was one. */
function settle(action) {
  const card = shownCard();
  if (!card || (changing && action.kind === "skip")) return false;
  const was = changing && { class_id: changing.class_id, label: changing.label };
  if (changing) changing = null;
  else deck.take();
  submit({ ...action, ...placeOf(card) }, { card, gist: card.dataset.gist, was });
  return true;
}

function offerRule() {
  if (offer.card) return keep();
  if (changing || !shownCard()) return;
  offer.open(shownCard());
  draw();
}

async function makeRule(choice) {
  const { card } = offer;
  const rule = await offer.save(choice.label);
  if (!rule) return;
  deck.cards = []; // The server knows which of them are still worth asking.
  submit({ kind: "answer", ...choice, ...placeOf(card) }, { card, gist: card.dataset.gist, rule });
  sync.resume();
}

async function deleteRule(rule) {
  isWaiting = true;
  const failure = await server.deleteRule(rule).then(() => null, (error) => error.status !== 404 && error);
  isWaiting = false;
  if (failure) byId("unshown").textContent = `Rule ${rule.id} was not undone. ${failure.message}`;
  return !failure;
}

async function undo() {
  if (changing || offer.card) return keep();
  const entry = history.at(-1);
  if (!entry || isWaiting || !(entry.card || (await fetchCard(entry)))) return;
  if (entry.rule?.isNew && !(await deleteRule(entry.rule))) return;
  history.pop();
  if (entry.was) return submit({ kind: "answer", ...placeOf(entry.card), ...entry.was });
  deck.putBack(entry.card);
  submit({ kind: "undo", ...placeOf(entry.card) });
}

async function change(entry) {
  if (offer.isSaving || !(entry.card || (await fetchCard(entry)))) return;
  if (entry.label) {
    changing = entry;
  } else {
    history = history.filter((other) => other !== entry);
    deck.putBack(entry.card);
  }
  draw();
}

function keep() {
  if (offer.isSaving) return;
  changing = null;
  offer.close();
  draw();
}

/** An answer from before the page was loaded has no card yet. */
async function fetchCard(entry) {
  if (isWaiting) return false;
  isWaiting = true;
  try {
    entry.card = await server.answeredCard(entry.row);
    entry.card.dataset.asOf = entry.as_of ?? page.asOf;
  } catch (error) {
    byId("unshown").textContent = `Row ${entry.row} cannot be shown. ${error.message}`;
  }
  isWaiting = false;
  return Boolean(entry.card);
}

function dismiss() {
  outbox.remove(outbox.refused);
  draw();
}

/** What an earlier visit left unsent belongs among the last answers. */
function recallUnsent() {
  for (const action of outbox.actions) {
    history = history.filter(({ row }) => row !== action.row);
    const renamed = classes.find(({ class_id }) => class_id === action.class_id);
    if (action.kind === "answer") history.push({ ...action, ...renamed });
  }
}

const commands = {
  undo,
  keep,
  dismiss,
  skip: () => settle({ kind: "skip", note: "", flag: false }),
  flag: () => shownCard() && !changing && byId("flag").showModal(),
  help: () => byId("help").showModal(),
  rule: byId("offer") ? offerRule : undefined,
};
const SIGN_KEYS = { ArrowLeft: "undo", ArrowRight: "skip", "!": "flag", "?": "help", "=": "rule", Escape: "keep" };
const LETTER_KEYS = { u: "undo", s: "skip", f: "flag", r: "rule" };

function actionFor(event) {
  const letter = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return letter === "z" && !event.shiftKey && !event.altKey && !picker.isTyping ? undo : undefined;
  }
  const command = SIGN_KEYS[event.key] ?? (picker.filter ? undefined : LETTER_KEYS[letter]);
  return (!picker.isTyping && (offer.actionFor(event) || commands[command])) || picker.actionFor(event);
}

addEventListener("keydown", (event) => {
  if (event.isComposing || document.querySelector("dialog[open]")) return;
  // A held key acts once, and so does Enter on a button that has the focus.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || ["ArrowUp", "ArrowDown"].includes(event.key)) action();
});

ignoreSecondClicks("button:not([data-do=undo])");
addEventListener("click", ({ target, detail: byPointer }) => {
  // Or a later Space would press the clicked button again.
  if (byPointer) target.closest("#answer button, #offer button")?.blur();
  commands[target.closest("[data-do]")?.dataset.do]?.();
});

byId("flag").addEventListener("submit", ({ target: form, submitter }) => {
  if (submitter.value) settle({ kind: "skip", note: form.elements.note.value, flag: true });
  form.reset();
});

addEventListener("online", () => sync.run());
addEventListener("storage", draw);
document.addEventListener("visibilitychange", () => document.hidden || sync.resume());
addEventListener("beforeunload", (event) => {
  if (!outbox.durable && outbox.actions.length) event.preventDefault();
});
addEventListener("pagehide", () => sync.leave());

byId("class-news").textContent = takeClassNews(names);
recallUnsent();
draw();
sync.run();

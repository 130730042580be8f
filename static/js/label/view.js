// Draws the Label screen from its state. Users' text only ever goes into `textContent`.

export const byId = (id) => document.getElementById(id);

const LISTED_ANSWERS = 8;
const counted = (count) => `${count} ${count === 1 ? "change" : "changes"}`;

function write(id, text) {
  // A screen reader repeats a live region whenever it is written to.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function drawRow(card, changing) {
  const stage = byId("stage");
  if (card && stage.firstElementChild !== card) {
    stage.replaceChildren(card);
    if (stage.getBoundingClientRect().top < 0) scrollTo(0, 0);
  }
  if (!card) stage.replaceChildren();
  stage.hidden = !card;
  byId("waiting").hidden = Boolean(card);
  byId("guess").hidden = !card?.dataset.guess || Boolean(changing);
  write("guess-label", card?.dataset.guess ?? "");
  byId("changing").hidden = !changing;
  write("changing-label", changing?.label ?? "");
}

/** The rule that came with the last answer, if any. */
export function drawRule(rule) {
  if (!byId("ruled")) return;
  byId("ruled").hidden = !rule;
  write("ruled-text", rule ? describeRule(rule) : "");
}

function describeRule({ id, rows, conditions: [{ column }], label, isNew, suspended, agreed, contradicted }) {
  if (!isNew) return `This was rule ${id} already${suspended ? ", and it is suspended" : ""}. Only the answer is new.`;
  const doubt = contradicted > agreed ? ` Earlier answers gave ${contradicted} of them another class.` : "";
  return `Rule ${id} is saved: the ${rows.toLocaleString("en")} rows with this ${column} are ${label}, unless a person or a file says otherwise.${doubt}`;
}

export function drawNews(news, trouble) {
  if (!news) return;
  const isDone = ["finished", "certified"].includes(news.state);
  const isOver = isDone || news.state === "failed";
  write("answered", Number(news.answered).toLocaleString("en"));
  write("reason", trouble ? "The loaded rows are used up." : news.reason || "Fetching rows…");
  byId("import").hidden = news.state !== "importing";
  byId("import").value = news.progress;
  // It stays for the visit, so that the row does not jump under a reader's eyes.
  if (news.report) write("report", news.report);
  byId("done").hidden = !isDone;
  byId("refills").hidden = isOver;
  byId("to-overview").hidden = !isOver;
}

export function drawSaving(outbox, trouble) {
  const [unsaved, refused] = [outbox.actions.length, outbox.refused];
  const failed = refused.length + (trouble ? unsaved : 0);
  write("saving", failed ? `${counted(failed)} not saved` : unsaved ? "Saving…" : "All saved");
  byId("saving").className = failed ? "unsaved" : unsaved ? "muted" : "saved";
  byId("refusals").hidden = !refused.length;
  write("refused", describeRefusals(refused));
  byId("trouble").hidden = !trouble;
  byId("sign-in").hidden = trouble?.status !== 401;
  if (!trouble) return;
  const where = outbox.durable ? "kept in this browser" : "kept while this page is open";
  const kept = unsaved ? ` Not saved yet: ${counted(unsaved)}, ${where} and sent as soon as possible.` : "";
  write("trouble-text", trouble.message + kept);
}

function describeRefusals(refused) {
  const sentences = (cause) => {
    const rows = [...new Set(refused.filter(({ refusal }) => refusal === cause).map(({ row }) => row))];
    return `${rows.length === 1 ? `Row ${rows} was` : `Rows ${rows.join(", ")} were`} not saved. ${cause}`;
  };
  return [...new Set(refused.map(({ refusal }) => refusal))].map(sentences).join(" ");
}

const items = new WeakMap();

/** `history` is oldest first. An entry keeps its element, so that a redraw cannot spoil a click. */
export function drawRecent(history, outbox, onChoose) {
  const unsaved = new Set(outbox.actions.map((action) => action.row));
  const newest = history.filter((entry) => history.findLast(({ row }) => row === entry.row) === entry);
  const listed = newest.slice(-LISTED_ANSWERS).reverse().map((entry) => {
    if (!items.has(entry)) items.set(entry, recentItem(entry, onChoose));
    const mark = items.get(entry).querySelector(".mark");
    mark.className = `mark ${unsaved.has(entry.row) ? "muted" : "saved"}`;
    mark.textContent = unsaved.has(entry.row) ? "unsaved" : "saved";
    return items.get(entry);
  });
  const list = byId("recent");
  if (listed.length !== list.children.length || listed.some((item, at) => item !== list.children[at])) {
    list.replaceChildren(...listed);
  }
}

function recentItem(entry, onChoose) {
  const item = byId("recent-answer").content.firstElementChild.cloneNode(true);
  const [gist, label] = item.firstElementChild.children;
  gist.textContent = entry.gist || `Row ${entry.row}`;
  label.textContent = entry.label ?? (entry.flag ? "(flagged)" : "(skipped)");
  if (entry.rule) label.append(" (rule)");
  item.addEventListener("click", () => onChoose(entry));
  return item;
}

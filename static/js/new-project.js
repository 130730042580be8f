// Keeps the New project form in step with its entries, and with the rest of the file once it is read.

import { OFFLINE, problemIn } from "./problems.js";

const TYPING_PAUSE = 300;
const drop = document.querySelector(".drop");
const draft = document.getElementById("draft");
const form = () => draft.querySelector("form");
const entries = () => new URLSearchParams(new FormData(form()));

let round = new AbortController();
let isPressed = false;

/** Drops the reply that is on its way, which knows nothing of later entries. */
function nextRound() {
  round.abort();
  round = new AbortController();
  return round.signal;
}

async function refresh({ pause = 0, whole = false } = {}) {
  const signal = nextRound();
  await new Promise((resolve) => setTimeout(resolve, pause));
  let problem = "";
  try {
    do {
      const reply = await fetch(`${form().dataset.preview}?whole=${whole}`, { method: "POST", body: entries(), signal });
      const html = await reply.text();
      // A button that moves between press and release gets no click.
      while (isPressed) await new Promise(requestAnimationFrame);
      signal.throwIfAborted();
      if (!reply.ok) problem = problemIn(reply.status, reply.headers.get("Content-Type"), html);
      else if (html) show(html);
      whole = true;
    } while (!problem && isUnchecked());
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof TypeError)) throw error;
    problem = OFFLINE;
  }
  document.getElementById("check-problem").textContent = problem;
  if (problem) document.getElementById("checking")?.remove();
}

const isUnchecked = () => document.getElementById("checking") !== null;

function show(html) {
  Idiomorph.morph(form(), html, {
    callbacks: {
      // The last two can hold many thousands of options.
      beforeNodeMorphed: (node, fresh) =>
        !node.matches?.("[data-own]") && !(node.matches?.("#first-rows, li") && node.isEqualNode(fresh)),
      beforeAttributeUpdated: (name, node) => !["header-line.value", "suggesting.open"].includes(`${node.id}.${name}`),
    },
  });
}

draft.addEventListener("input", ({ target }) => {
  form().elements[`guessed.${target.name}`]?.remove();
  if (target.id === "label_column") {
    for (const stale of form().querySelectorAll("#label-values, [name^='kept.meaning.']")) stale.remove();
  }
  if (target.id === "no-header") {
    const line = document.getElementById("header-line");
    line.value = target.checked ? "0" : line.value === "0" ? "" : "1";
  }
  if (target.closest("[data-own]") && target.name !== "classes") return;
  refresh({ pause: target.matches("select, [type=checkbox]") ? 0 : TYPING_PAUSE });
});

draft.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#reading :is(input, select)")) return;
  event.preventDefault();
  refresh();
});

draft.addEventListener("pointerdown", ({ target }) => (isPressed = !target.closest("select")));
for (const end of ["pointerup", "pointercancel", "contextmenu", "keydown"]) {
  addEventListener(end, () => (isPressed = false));
}

drop.addEventListener("htmx:configRequest", ({ detail }) => {
  nextRound();
  if (form()) detail.parameters.entries = entries().toString();
});
drop.addEventListener("htmx:afterRequest", () => {
  // Later, since a file that replaces this one has yet to begin.
  setTimeout(() => isUnchecked() && !drop.matches(".htmx-request") && refresh({ whole: true }));
});
draft.addEventListener("htmx:beforeOnLoad", ({ detail }) => detail.xhr.status < 400 && nextRound());

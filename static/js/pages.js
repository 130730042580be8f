// What the pages need besides htmx: errors in place, upload progress, dialogs and copy buttons.

import { searchByTyping } from "./class-search.js";
import { ignoreSecondClicks } from "./double-clicks.js";
import { filledFileFields, keepFileFieldsFresh, takeChangedFile } from "./file-fields.js";
import { OFFLINE, problemIn } from "./problems.js";

ignoreSecondClicks("button[hx-post], [hx-post] button");
searchByTyping("[hx-post] select[name=label]");
keepFileFieldsFresh();

function tell(element, text) {
  // `data-errors` names the place, or else holds it.
  const holder = element.closest("[data-errors]");
  const place = document.getElementById(holder?.dataset.errors) ?? holder?.querySelector("[role=alert]");
  if (place && place.textContent !== text) place.textContent = text;
}

addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  const failed = xhr.status >= 400;
  tell(elt, failed ? problemIn(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.response) : "");
});
addEventListener("htmx:sendError", ({ detail }) => tell(detail.elt, OFFLINE));

addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress.upload");
  if (bar && detail.total) bar.value = detail.loaded / detail.total;
});

// A form that was saved says so, until it is changed again.
addEventListener("htmx:afterSwap", ({ target, detail }) => {
  const mark = target.matches("form") && target.querySelector("[data-done]");
  if (mark && target.id === detail.requestConfig?.elt.id) mark.textContent = mark.dataset.done;
});
addEventListener("input", ({ target }) => target.form?.querySelector("[data-done]")?.replaceChildren());

// The field beside a list of classes holds the description of the one that is chosen.
addEventListener("change", ({ target }) => {
  const field = document.getElementById(target.dataset?.describes);
  if (field) field.value = target.selectedOptions[0].dataset.description ?? "";
});

addEventListener("htmx:confirm", async (event) => {
  const { question, elt, issueRequest } = event.detail;
  const fields = filledFileFields(elt.closest("form"));
  if (!(question && elt.elements) && !fields.length) return;
  event.preventDefault();
  const changed = await takeChangedFile(fields);
  if (changed) return tell(elt, changed);
  // In a question, {name} stands for what is chosen in the form's list of that name.
  const chosen = (text, name) => elt.elements?.[name]?.selectedOptions[0].text ?? text;
  if (!question || confirm(question.replace(/\{(\w+)\}/g, chosen))) issueRequest(true);
});

addEventListener("download", ({ detail }) => {
  Object.assign(document.createElement("a"), { href: detail.value, download: "" }).click();
  document.querySelector("dialog[open]")?.close();
});

addEventListener("click", ({ target }) => {
  document.getElementById(target.dataset?.open)?.showModal();
  if (target.matches("[data-close]")) target.closest("dialog").close();
});

// Choosing the same file again, after mending it, must count as a change. Not after the request:
// htmx ends a replaced upload just before it reads the form for the next one.
addEventListener("htmx:beforeSend", ({ target }) => target.matches(".drop") && target.reset());

// A round that someone has opened stays in the list while newer ones arrive.
addEventListener("htmx:configRequest", ({ detail }) => {
  const oldest = [...detail.elt.querySelectorAll("[data-round][open]")].at(-1);
  if (oldest) detail.parameters.keep = oldest.dataset.round;
});

// A button that is replaced between press and release gets no click. The next poll brings the news.
addEventListener("htmx:beforeSwap", (event) => {
  const isPoll = event.detail.requestConfig.elt.matches("[hx-trigger^=every]");
  if (isPoll && event.target.matches(":active")) event.preventDefault();
});

// htmx puts in new elements, which would send a scrolled list back to its top, and close what is open.
addEventListener("htmx:beforeSwap", () => {
  const opened = [...document.querySelectorAll("[data-stays-open][open]")];
  const places = [...document.querySelectorAll(".bounded")].map((list) => [list.ariaLabel, list.scrollTop]);
  queueMicrotask(() => {
    for (const { id } of opened) document.getElementById(id)?.setAttribute("open", "");
    for (const [name, top] of places) document.querySelector(`.bounded[aria-label="${name}"]`)?.scrollTo(0, top);
  });
});

addEventListener("click", async ({ target }) => {
  const source = document.getElementById(target.dataset?.copy);
  if (!source) return;
  getSelection().selectAllChildren(source);
  // Plain HTTP has no clipboard outside localhost. The text is then selected, to copy by hand.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

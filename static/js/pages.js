// What the pages need besides htmx: errors in place, upload progress and copy buttons.

import { OFFLINE, problemIn } from "./problems.js";

function tell(element, text) {
  const place = document.getElementById(element.closest("[data-errors]")?.dataset.errors);
  if (place && place.textContent !== text) place.textContent = text;
}

addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  const failed = xhr.status >= 400;
  tell(elt, failed ? problemIn(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.response) : "");
});
addEventListener("htmx:sendError", ({ detail }) => tell(detail.elt, OFFLINE));

addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  if (target.matches(".drop") && detail.total) {
    target.querySelector("progress").value = detail.loaded / detail.total;
  }
});

// Choosing the same file again, after mending it, must count as a change.
addEventListener("htmx:afterRequest", ({ target }) => target.matches(".drop") && target.reset());

// A round that someone has opened stays in the list while newer ones arrive.
addEventListener("htmx:configRequest", ({ detail }) => {
  const oldest = [...detail.elt.querySelectorAll("[data-round][open]")].at(-1);
  if (oldest) detail.parameters.keep = oldest.dataset.round;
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

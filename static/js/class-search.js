// Finds a class by what was typed.

const PAUSE_MS = 1000;
// Not every sign: "C", "C++" and "C#" are three names. The last two part words in Japanese and Persian.
const SEPARATORS = /[\s\p{Pc}\p{Pd}./\u30fb\u200c]+/gu;

const literal = (text) => text.normalize("NFC").toLowerCase().trim();
// Capitals, since they also make one of ß and ss, and of σ and ς.
const caseless = (text) => literal(text.normalize("NFKC")).toUpperCase();
const plain = (text) => caseless(text).normalize("NFKD").replace(/\p{M}/gu, "");
const spaced = (text) => caseless(text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")).replace(SEPARATORS, " ");
const joined = (text) => caseless(text).replace(SEPARATORS, "");
const bare = (text) => plain(joined(text));

const equals = (name, typed) => name === typed;
const starts = (name, typed) => name.startsWith(typed);
const holds = (name, typed) => typed.split(/\s+/).every((word) => name.includes(word));

// The best first: any whole name before any part of one, and the less is ignored the better.
const FITS = [
  [equals, literal],
  [equals, spaced],
  [equals, joined],
  [equals, plain],
  [equals, bare],
  [starts, plain],
  [starts, bare],
  [holds, plain],
  [holds, bare],
];

/** How well a class fits what was typed. Lower is better, and Infinity is not at all. */
export function distance(name, typed) {
  // Folding can leave nothing of what was typed, which would fit every name.
  const best = FITS.findIndex(([fits, fold]) => fold(typed).trim() && fits(fold(name), fold(typed)));
  return best < 0 ? Infinity : best;
}

/** In these lists of classes, the browser would take the first that starts as the typing does. */
export function searchByTyping(selector) {
  let [list, typed, lastAt] = [null, "", 0];
  addEventListener("keypress", (event) => {
    const { target, key, timeStamp } = event;
    if (!target.matches(selector) || [...key].length > 1) return;
    if (target !== list || timeStamp - lastAt > PAUSE_MS) typed = "";
    if (!typed && key === " ") return; // It opens the list.
    event.preventDefault();
    [list, typed, lastAt] = [target, typed + key, timeStamp];
    const distances = [...list.options].map((option) => distance(option.value, typed));
    const best = Math.min(...distances);
    if (best < Infinity) list.selectedIndex = distances.indexOf(best);
  });
}

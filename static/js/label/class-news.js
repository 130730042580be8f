// The page loads anew when the classes or the table change. Keys can move, so it says what changed.

export function reloadFrom(classes) {
  history.replaceState({ classes }, "");
  location.reload();
}

export function reloadForTable() {
  history.replaceState({ isNewTable: true }, "");
  location.reload();
}

/** What sets `classes` apart from those before the reload. It is told only once. */
export function takeClassNews(classes) {
  const { classes: before, isNewTable } = history.state ?? {};
  history.replaceState(null, "");
  if (isNewTable) return "An owner has changed the table. Check the row and the classes before you go on.";
  if (!before?.length) return "";
  const listed = (title, names) => (names.length ? ` ${title}: ${names.join(", ")}.` : "");
  const added = listed("New", classes.filter((name) => !before.includes(name)));
  const gone = listed("Gone", before.filter((name) => !classes.includes(name)));
  return `The classes have changed.${added}${gone} Check the list before you go on.`;
}

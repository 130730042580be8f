// The page loads anew when the classes change. That can move keys, so it then says what changed.

export function reloadFrom(classes) {
  history.replaceState({ classes }, "");
  location.reload();
}

/** What sets `classes` apart from those before the reload. It is told only once. */
export function takeClassNews(classes) {
  const before = history.state?.classes;
  history.replaceState(null, "");
  if (!before?.length) return "";
  const listed = (title, names) => (names.length ? ` ${title}: ${names.join(", ")}.` : "");
  const added = listed("New", classes.filter((name) => !before.includes(name)));
  const gone = listed("Gone", before.filter((name) => !classes.includes(name)));
  return `The classes have changed.${added}${gone} Check the list before you go on.`;
}

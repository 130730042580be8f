/** The first click may change what lies under the pointer, so the second must not act on it. */
export function ignoreSecondClicks(selector) {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest(selector)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}

// Gives Chart.js the stylesheet's colours.

/** A token such as "--accent", with light-dark() resolved. */
export function colour(token) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${token})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: colour("--muted"),
  borderColor: colour("--line"),
});
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

// The Overview's accuracy curve, drawn again whenever htmx brings news.

import { colour } from "./chart-theme.js";

let chart;

function draw() {
  const holder = document.querySelector("[data-curve]");
  if (holder?.contains(chart?.canvas ?? null)) return;
  chart?.destroy();
  chart = undefined;
  if (!holder) return;
  const points = JSON.parse(holder.dataset.curve).map((point) => ({
    x: point.human_labels,
    y: 100 * point.estimated_accuracy,
  }));
  const datasets = [{ label: "Estimated accuracy", data: points, borderColor: colour("--accent") }];
  if (holder.dataset.target) {
    const data = [0, points.at(-1).x].map((x) => ({ x, y: 100 * holder.dataset.target }));
    datasets.push({ label: "Target", data, borderColor: colour("--muted"), borderDash: [4, 4], borderWidth: 1 });
  }
  chart = new Chart(holder.querySelector("canvas"), {
    type: "line",
    data: { datasets },
    options: {
      elements: { point: { radius: points.length > 1 ? 0 : 3 }, line: { borderWidth: 2 } },
      interaction: { mode: "nearest", intersect: false },
      plugins: { legend: { position: "bottom", labels: { boxHeight: 0 } } },
      scales: {
        x: { type: "linear", min: 0, ticks: { precision: 0 }, title: { display: true, text: "Answers" } },
        y: { max: 100, ticks: { callback: (value) => `${+value.toFixed(1)}%` } },
      },
    },
  });
}

draw();
addEventListener("htmx:afterSwap", draw);

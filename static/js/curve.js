// The Overview's band of likely accuracy, drawn again whenever htmx brings news.

import { colour } from "./chart-theme.js";

const DASHES = [4, 4];

let chart;

/** One entry for the band's two edges. */
function legend(drawn) {
  const [, band, ...others] = Chart.defaults.plugins.legend.labels.generateLabels(drawn).sort((a, b) => a.datasetIndex - b.datasetIndex);
  const lines = others.map((each) => ({ ...each, pointStyle: "line", lineDash: DASHES }));
  return [{ ...band, text: "Likely accuracy", pointStyle: "rect" }, ...lines];
}

function draw() {
  const holder = document.querySelector("[data-curve]");
  if (holder?.contains(chart?.canvas ?? null)) return;
  chart?.destroy();
  chart = undefined;
  if (!holder) return;
  const points = JSON.parse(holder.dataset.curve);
  const edge = (label, field, outwards) => ({
    label,
    // To a tenth of a percent. The product of two floats may lie a hair off a whole number.
    data: points.map((point) => ({ x: point.human_labels, y: outwards(+(1000 * point[field]).toFixed(6)) / 10 })),
    borderColor: colour("--accent"),
    backgroundColor: colour("--accent-soft"),
    order: 1, // Behind the target.
  });
  const datasets = [edge("Low end", "accuracy_low", Math.floor), { ...edge("High end", "accuracy_high", Math.ceil), fill: "-1" }];
  if (holder.dataset.target) {
    const data = [0, points.at(-1).human_labels].map((x) => ({ x, y: 100 * holder.dataset.target }));
    datasets.push({ label: "Target", data, borderColor: colour("--muted"), borderDash: DASHES, borderWidth: 1 });
  }
  chart = new Chart(holder.querySelector("canvas"), {
    type: "line",
    data: { datasets },
    options: {
      elements: { point: { radius: points.length > 1 ? 0 : 3 }, line: { borderWidth: 1.5 } },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: {
        legend: {
          position: "bottom",
          onClick: null, // Half a band would read as a single estimate.
          labels: { generateLabels: legend, usePointStyle: true, pointStyleWidth: 32 },
        },
      },
      scales: {
        x: { type: "linear", min: 0, ticks: { precision: 0 }, title: { display: true, text: "Answers" } },
        y: { max: 100, ticks: { callback: (value) => `${+value.toFixed(1)}%` } },
      },
    },
  });
}

draw();
addEventListener("htmx:afterSwap", draw);

// The Overview's chart, drawn again whenever htmx brings news: the likely accuracy, or the rows found.

import { colour } from "./chart-theme.js";

const DASHES = [4, 4];

let chart;

const labelsOf = (drawn) => Chart.defaults.plugins.legend.labels.generateLabels(drawn).sort((a, b) => a.datasetIndex - b.datasetIndex);
const reference = (label, data) => ({ label, data, borderColor: colour("--muted"), borderDash: DASHES, borderWidth: 1 });

function accuracy({ curve, target }) {
  const points = JSON.parse(curve);
  const edge = (label, field, outwards) => ({
    label,
    // To a tenth of a percent. The product of two floats may lie a hair off a whole number.
    data: points.map((point) => ({ x: point.human_labels, y: outwards(+(1000 * point[field]).toFixed(6)) / 10 })),
    borderColor: colour("--accent"),
    backgroundColor: colour("--accent-soft"),
    order: 1, // Behind the target.
  });
  const datasets = [edge("Low end", "accuracy_low", Math.floor), { ...edge("High end", "accuracy_high", Math.ceil), fill: "-1" }];
  if (target) datasets.push(reference("Target", [0, points.at(-1).human_labels].map((x) => ({ x, y: 100 * target }))));
  return {
    datasets,
    y: { max: 100, ticks: { callback: (value) => `${+value.toFixed(1)}%` } },
    /** One entry for the band's two edges. */
    legend(drawn) {
      const [, band, ...others] = labelsOf(drawn);
      const lines = others.map((each) => ({ ...each, pointStyle: "line", lineDash: DASHES }));
      return [{ ...band, text: "Likely accuracy", pointStyle: "rect" }, ...lines];
    },
  };
}

function rowsFound({ search }) {
  const points = JSON.parse(search);
  const line = (field) => points.map((point) => ({ x: point.human_labels, y: point[field] }));
  const datasets = [
    { label: "Found", data: line("found"), borderColor: colour("--accent"), borderWidth: 2 },
    reference("In random order", line("at_random")),
  ];
  return {
    datasets,
    y: { min: 0, ticks: { precision: 0 }, title: { display: true, text: "Rows found" } },
    legend: (drawn) => labelsOf(drawn).map((each) => ({ ...each, pointStyle: "line", lineDash: datasets[each.datasetIndex].borderDash })),
  };
}

function draw() {
  const holder = document.querySelector("[data-curve], [data-search]");
  if (holder?.contains(chart?.canvas ?? null)) return;
  chart?.destroy();
  chart = undefined;
  if (!holder) return;
  const { datasets, y, legend } = (holder.dataset.search ? rowsFound : accuracy)(holder.dataset);
  chart = new Chart(holder.querySelector("canvas"), {
    type: "line",
    data: { datasets },
    options: {
      elements: { point: { radius: datasets[0].data.length > 1 ? 0 : 3 }, line: { borderWidth: 1.5 } },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: {
        legend: {
          position: "bottom",
          onClick: null, // Half a band would read as a single estimate.
          labels: { generateLabels: legend, usePointStyle: true, pointStyleWidth: 32 },
        },
      },
      scales: { x: { type: "linear", min: 0, ticks: { precision: 0 }, title: { display: true, text: "Answers" } }, y },
    },
  });
}

draw();
addEventListener("htmx:afterSwap", draw);

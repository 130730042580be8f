// The Map screen. The places are the worker's; labels and shapes follow the project as it goes on.

import { colour } from "./chart-theme.js";
import { OFFLINE, problemIn } from "./problems.js";

const LOOKS = {
  starting: { style: "rect", radius: 5, words: "starting label" },
  asked: { style: "triangle", radius: 6, words: "answered by a person" },
  queued: { style: "crossRot", radius: 6, words: "in the queue" },
  self_labeled: { style: "rectRot", radius: 4.5, words: "self-labeled" },
  rule: { style: "cross", radius: 4, words: "labeled by a rule" },
  predicted: { style: "circle", radius: 2.5, words: "predicted" },
};
const MOST_IN_LEGEND = 24;
const FADED = "rgb(128 128 128 / 0.15)";

const byId = (id) => document.getElementById(id);
const { project, classes } = byId("map").dataset;
const labels = [...JSON.parse(classes), null];
const slider = byId("round");
const picked = byId("picked");
const ink = colour("--text");
let timer;

// The golden angle keeps any number of hues apart.
const tint = (index, alpha) =>
  `oklch(${[0.64, 0.76, 0.52][index % 3]} ${labels[index] === null ? 0 : 0.15} ${190 + index * 137.5} / ${alpha})`;
const isFaded = (label) => picked.value && picked.value !== label;
const partOf = (point) => (point && point.since <= slider.valueAsNumber ? point.part : "predicted");

const chart = new Chart(byId("points"), {
  type: "scatter",
  data: {
    datasets: labels.map((label, index) => ({
      label: label ?? "No label yet",
      data: [],
      backgroundColor: tint(index, 1),
      pointBackgroundColor: ({ raw }) =>
        isFaded(label) ? FADED : tint(index, raw && partOf(raw) === "predicted" && !picked.value ? 0.45 : 1),
      pointBorderColor: ({ raw }) => (isFaded(label) ? FADED : partOf(raw) === "rule" ? tint(index, 1) : ink),
      pointBorderWidth: ({ raw }) => ({ starting: 1, asked: 1, queued: 1.5, rule: 1.5 })[partOf(raw)] ?? 0,
      pointStyle: ({ raw }) => LOOKS[partOf(raw)].style,
      pointRadius: ({ raw }) => LOOKS[partOf(raw)].radius,
      pointHoverRadius: 8,
    })),
  },
  options: {
    scales: { x: { display: false }, y: { display: false } },
    layout: { padding: 8 },
    plugins: {
      legend: {
        display: labels.length <= MOST_IN_LEGEND,
        position: "bottom",
        labels: {
          boxWidth: 12,
          generateLabels: (chart) =>
            Chart.defaults.plugins.legend.labels
              .generateLabels(chart)
              .filter((item) => chart.data.datasets[item.datasetIndex].data.length)
              .map((item) => ({ ...item, fillStyle: tint(item.datasetIndex, 1), lineWidth: 0 })),
        },
      },
      tooltip: {
        callbacks: { label: ({ raw, dataset }) => `Row ${raw.row}: ${dataset.label}, ${LOOKS[raw.part].words}` },
      },
    },
    onClick: (_, [hit]) => {
      if (hit) location.href = `/projects/${project}/rows/${chart.data.datasets[hit.datasetIndex].data[hit.index].row}`;
    },
  },
});

function showRound() {
  byId("round-number").value = slider.value;
  chart.update();
}

function show(map) {
  const follows = slider.value === slider.max;
  slider.max = Math.max(1, map.round);
  if (follows) slider.value = slider.max;
  chart.data.datasets.forEach((set, index) => {
    set.data = map.points.filter((point) => point.label === labels[index]);
  });
  byId("redraw").disabled = map.drawing;
  byId("map-status").textContent = map.drawing
    ? "The worker is drawing the map. It takes some seconds."
    : map.drawn_in_round && `${map.points.length.toLocaleString("en")} rows, placed in round ${map.drawn_in_round} by a t-SNE of ${map.space}.`;
  showRound();
}

async function call(method) {
  const reply = await fetch(`/api/v1/projects/${project}/map`, { method }).catch(() => {
    throw new Error(OFFLINE);
  });
  if (reply.ok) return reply.json();
  throw new Error(problemIn(reply.status, reply.headers.get("Content-Type"), await reply.text()));
}

async function refresh({ redraw = false } = {}) {
  clearTimeout(timer);
  let pause = 4000;
  try {
    if (redraw) await call("POST");
    const map = await call("GET");
    if (!map.drawing && !map.points.length && !map.failure) return await refresh({ redraw: true });
    show(map);
    byId("map-problem").textContent = map.failure ?? "";
    if (map.drawing) pause = 700;
  } catch (error) {
    byId("map-problem").textContent = error.message;
  }
  timer = setTimeout(() => document.hidden || refresh(), pause);
}

slider.addEventListener("input", showRound);
picked.addEventListener("change", () => chart.update());
byId("redraw").addEventListener("click", () => refresh({ redraw: true }));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();

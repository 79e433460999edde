// The small signs that stand beside a result. None relies on colour alone.
"use strict";

/** By Level. `tone` is a class, and a colour of the style sheet. */
const levelLooks = [
  { label: "Note", tone: "neutral" },
  { label: "Improved", tone: "good", pointStyle: "circle" },
  { label: "Suspect", tone: "warn", pointStyle: "rectRot" },
  { label: "Regression", tone: "bad", pointStyle: "triangle" },
];

const levelBadge = (level) =>
  el(`span.badge.${levelLooks[level].tone}`, {}, levelLooks[level].label);

function verdictBadge(entry) {
  const remark = entry.expected ? (entry.failed ? " (expected)" : " (no longer fails)") : "";
  const tone = failsUnexpectedly(entry) ? "bad" : entry.verdict === "pass" ? "good" : "neutral";
  return el(`span.badge.${tone}`, {}, entry.verdict + remark);
}

function noiseBadge(entry) {
  const title =
    "The kernel's time varies this much between runs, so a small slowdown may go unseen";
  return (
    entry.noisy && el("span.badge.noisy", { title }, `noisy ±${formatPercent(entry.history.noise)}`)
  );
}

/** Where a case ran, with what, and on what types. */
const context = (entry) =>
  el("small", {}, [entry.where, entry.kernel, entry.subtitle].filter(Boolean).join(" · "));

/** The class that hatches what did not run on hardware. */
const hatching = (entry) => (entry.mode === "hardware" ? "" : "hatched");

/** A bar that is `share` full. */
const meter = (share) =>
  el("span.meter", {}, el("span", { style: `width: ${100 * Math.min(share, 1)}%` }));

/** A metric's points in the runs since a time. A night that did not pass has no value. */
function pointsOf(series, metric, since = -Infinity) {
  const { places, statuses, levels, figures } = readTrend(series, metric.column);
  const points = [];
  for (let i = 0; i < places.length; i++) {
    const x = runTimes[places[i]];
    if (x < since) continue;
    const status = data.statuses[statuses[i]];
    const ok = isGood[statuses[i]];
    const figure = metric.key === "gflops" ? series.flops / figures[i] / 1e9 : figures[i];
    points.push({ x, y: ok ? figure : NaN, run: places[i], level: levels[i], status, ok });
  }
  return points;
}

/** At least 10% each way, or a steady series would look as wild as a noisy one. */
function rangeOf(values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), 0);
  const middle = (low + high) / 2;
  return [Math.min(low, 0.9 * middle), Math.max(high, 1.1 * middle)];
}

/** The last 30 runs, in the space of a word. */
function sparkline(entry, metric) {
  const [width, height] = [88, 18];
  const points = pointsOf(entry.history, metric)
    .slice(-30)
    .filter((point) => point.y > 0);
  if (points.length < 2) return false;
  const [low, high] = rangeOf(points.map((point) => point.y));
  const at = (point, i) => [
    (width * i) / (points.length - 1),
    (height * (high - point.y)) / (high - low),
  ];
  // Passing suspicions are left out: only regressions, and the change that is still open, get a dot.
  const lastNormal = points.findLastIndex((point) => point.level === Level.normal);
  const dot = (point, i) => {
    const [cx, cy] = at(point, i);
    return (
      (i > lastNormal || point.level === Level.alert) &&
      el(`circle.${levelLooks[point.level].tone}`, { cx, cy, r: 2 })
    );
  };
  const line = el("path", { d: `M${points.map(at).join("L")}` });
  return el("svg.sparkline", { width, height, "aria-hidden": "true" }, line, points.map(dot));
}

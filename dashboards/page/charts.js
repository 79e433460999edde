// Chart.js in the page's colours, and the chart of one series through time.
"use strict";

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The look of the nth of several lines or sets of points. */
function seriesLook(n) {
  const shade = colour(`series-${n % 6}`);
  const pointStyle = ["circle", "rect", "triangle", "rectRot"][n % 4];
  return { borderColor: shade, backgroundColor: shade, pointStyle };
}

function applyChartTheme() {
  Object.assign(Chart.defaults, {
    animation: false,
    maintainAspectRatio: false,
    color: colour("muted"),
    borderColor: colour("faint-line"),
  });
  Object.assign(Chart.defaults.font, {
    family: getComputedStyle(document.body).fontFamily,
    size: 11,
  });
  Object.assign(Chart.defaults.plugins.legend, { position: "bottom", align: "start" });
  Object.assign(Chart.defaults.plugins.legend.labels, {
    usePointStyle: true,
    boxWidth: 7,
    boxHeight: 7,
  });
  Chart.defaults.plugins.tooltip.displayColors = false;
}

const chartsToDraw = [];

/** A box for a chart, which `drawCharts` fills once the box is in the page and has a size. */
function chartBox(kind, description, config) {
  const canvas = el("canvas", { role: "img", "aria-label": description });
  chartsToDraw.push([canvas, config]);
  return el(`div.chart.${kind}`, {}, canvas);
}

function drawCharts() {
  for (const chart of Object.values(Chart.instances))
    if (!chart.canvas.isConnected) chart.destroy();
  for (const [canvas, config] of chartsToDraw.splice(0))
    if (canvas.isConnected) new Chart(canvas, config);
}

/** `ticks` dates, evenly spaced between two times. */
function timeAxis(min, max, ticks) {
  const [from, to] = max - min < 2 * 864e5 ? [11, 16] : max - min < 300 * 864e5 ? [5, 10] : [0, 10];
  return {
    type: "linear",
    min,
    max,
    grid: { display: false },
    afterBuildTicks(axis) {
      axis.ticks = Array.from({ length: ticks }, (_, i) => ({
        value: min + ((max - min) * i) / (ticks - 1),
      }));
    },
    ticks: {
      align: "inner",
      maxRotation: 0,
      callback: (time) => new Date(time).toISOString().slice(from, to),
    },
  };
}

function valueAxis(values, format) {
  const [suggestedMin, suggestedMax] = rangeOf(values);
  const callback = (value) => (value ? format(value) : "0");
  return {
    suggestedMin,
    suggestedMax,
    grid: { drawBorder: false },
    ticks: { maxTicksLimit: 5, callback },
  };
}

/** The marks on a trend: its changes, and along the foot the nights that did not pass. */
function markDatasets(points) {
  const marks = (tone, pointStyle, some) => ({
    data: some,
    showLine: false,
    clip: false,
    pointStyle,
    pointRadius: tone === "bad" ? 4 : 2.5,
    borderColor: colour(tone),
    backgroundColor: colour(tone),
  });
  const failures = points.filter((point) => !point.ok).map((point) => ({ ...point, y: 0 }));
  return [
    { ...marks("bad", "crossRot", failures), yAxisID: "foot", borderWidth: 2 },
    ...[Level.alert, Level.suspect, Level.improved].map((level) =>
      marks(
        levelLooks[level].tone,
        levelLooks[level].pointStyle,
        points.filter((point) => point.level === level),
      ),
    ),
  ];
}

/** Nothing, if the series never had the metric. */
function trendChart(entry, metric, since) {
  const points = pointsOf(entry.history, metric, since);
  const values = points.map((point) => point.y).filter((value) => value > 0);
  if (values.length === 0) return false;
  const line = {
    data: points,
    ...seriesLook(0),
    borderWidth: 1.5,
    borderDash: entry.mode === "hardware" ? [] : [4, 3],
    pointRadius: values.length < 20 ? 2 : 0,
    clip: false,
  };
  const tooltip = {
    filter: (_, index) => index === 0,
    callbacks: {
      title: ([item]) => item && describeRun(item.raw.run),
      label: ({ raw }) =>
        raw.ok
          ? `${metric.format(raw.y)}  ${raw.level ? levelLooks[raw.level].label : ""}`
          : raw.status,
    },
  };
  const description = `${metric.label} in ${plural(values.length, "run")}, from ${metric.format(values[0])} to ${metric.format(values.at(-1))}`;
  return chartBox("small", description, {
    type: "line",
    data: { datasets: [...markDatasets(points), line] },
    options: {
      parsing: false,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: { legend: { display: false }, tooltip },
      scales: {
        x: timeAxis(points[0].x, points.at(-1).x, 3),
        y: valueAxis(values, metric.format),
        foot: { display: false, axis: "y", min: 0, max: 1 },
      },
    },
  });
}

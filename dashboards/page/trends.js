// Trends: each device as a whole, then each series, with those that changed first.
"use strict";

const periods = [
  ["", "All runs"],
  ["90", "90 days"],
  ["30", "30 days"],
  ["7", "7 days"],
];
const periodStart = () => runTimes.at(-1) - (Number(address.get("days")) || Infinity) * 864e5;

/**
 * For each run, the geometric mean of its series' figures over their own geometric means, so that
 * small cases count like large ones and one that comes or goes makes no step.
 */
function deviceIndex(some, metric, since) {
  const sums = new Float64Array(runs.length);
  const counts = new Uint32Array(runs.length);
  const sign = metric.key === "gflops" ? -1 : 1;
  for (const entry of some) {
    const { places, statuses, figures } = readTrend(entry.history, metric.column);
    let [total, count] = [0, 0];
    for (let i = 0; i < places.length; i++) {
      const counted = figures[i] > 0 && isGood[statuses[i]] && runTimes[places[i]] >= since;
      figures[i] = counted ? sign * Math.log(figures[i]) : NaN;
      total += counted ? figures[i] : 0;
      count += counted ? 1 : 0;
    }
    for (let i = 0; count > 1 && i < places.length; i++) {
      if (Number.isNaN(figures[i])) continue;
      sums[places[i]] += figures[i] - total / count;
      counts[places[i]]++;
    }
  }
  return runTimes
    .map((x, run) => ({ x, y: Math.exp(sums[run] / counts[run]), run, count: counts[run] }))
    .filter((point) => point.count > 0);
}

function indexCard(series, metric, since) {
  const datasets = [...groupBy(series, (entry) => entry.where)]
    .map(([label, some], n) => ({
      label,
      data: deviceIndex(some, metric, since),
      ...seriesLook(n),
      borderWidth: 1.5,
      borderDash: some[0].mode === "hardware" ? [] : [4, 3],
      pointRadius: 0,
    }))
    .filter((dataset) => dataset.data.length > 1);
  if (datasets.length === 0) return false;
  const title = `${metric.label} of ${isFiltered() ? "these" : "all"} cases`;
  const callbacks = {
    title: ([item]) => describeRun(item.raw.run),
    label: ({ raw, dataset }) =>
      `${dataset.label}: ${(100 * raw.y).toFixed(1)}%, over ${plural(raw.count, "case")}`,
  };
  const chart = chartBox("wide", title, {
    type: "line",
    data: { datasets },
    options: {
      parsing: false,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      plugins: { tooltip: { callbacks } },
      scales: {
        x: timeAxis(Math.min(...datasets.map(({ data }) => data[0].x)), runTimes.at(-1), 4),
        y: valueAxis(
          datasets.flatMap(({ data }) => data.map(({ y }) => y)),
          formatPercent,
        ),
      },
    },
  });
  return el(
    "div.card.padded",
    {},
    el("h3", {}, title, el("small", {}, "geometric mean; each case's own average is 100%")),
    chart,
  );
}

function trendCard(entry, metric, since, level) {
  const value = entry.failed ? undefined : entry[metric.key];
  return el(
    "div.card.padded.trend",
    {},
    caseButton(`heading.${hatching(entry)}`, entry, el("b", {}, entry.title), context(entry)),
    el(
      "p.signs",
      {},
      value !== undefined && el("b.figure", {}, metric.format(value)),
      entry.verdict !== "pass" && verdictBadge(entry),
      level > Level.normal && levelBadge(level),
      metric.isSpeed && noiseBadge(entry),
    ),
    trendChart(entry, metric, since) || note("Not measured in this period."),
  );
}

const marksLegend = () =>
  el(
    "p.note.legend",
    {},
    [
      ["bad", "▲", "regression"],
      ["warn", "◆", "suspect"],
      ["good", "●", "improved"],
      ["bad", "×", "did not pass"],
    ].map(([tone, sign, meaning]) => el("span", {}, el(`span.${tone}`, {}, sign), ` ${meaning}`)),
  );

function drawTrends(shown) {
  if (!hasHistory)
    return note(
      "Trends need more than one run: keep runs with --history DB, then run gemmbench dashboard DB.",
    );
  const since = periodStart();
  const [metric, chooser] = chooseMetric("trend", shown, { trends_page: "" });
  const levelOf = (entry) =>
    entry.findings.find(({ subject }) => subject === metric.column || subject === "status")
      ?.level ?? Level.normal;
  const series = onePerSeries(shown)
    .filter((entry) => entry.history.nights > 1 && everHad(entry.history, metric.column))
    .sort((a, b) => levelOf(b) - levelOf(a));
  const [visible, pager] = paged("trends_page", series, 6);
  return [
    el("div.toolbar", {}, chooser, menu("days", "Period", periods)),
    series.length === 0 && note(`${metric.label} has no trend in these cases.`),
    series.length > 1 && indexCard(series, metric, since),
    el(
      "div.grid",
      {},
      visible.map((entry) => trendCard(entry, metric, since, levelOf(entry))),
    ),
    pager,
    series.length > 0 && marksLegend(),
  ];
}

// The tracker: a row for each problem, a column for each backend and device.
"use strict";

const problemKey = (entry) => `${entry.title}\n${entry.subtitle}`;

/** Kernels of one problem and device: timed ones by speed, then right, failing and refused ones. */
function bestFirst(kernels) {
  const rank = (entry) =>
    entry.status === "unsupported" ? 3 : entry.failed ? 2 : entry.time_s ? 0 : 1;
  return [...kernels].sort((a, b) => rank(a) - rank(b) || (a.time_s ?? 0) - (b.time_s ?? 0));
}

function trackerCell(kernels, metric) {
  if (!kernels) return el("td.not-run", {}, "not run");
  const [best] = bestFirst(kernels);
  const value = best.failed ? undefined : best[metric.key];
  const failing = kernels.filter(failsUnexpectedly).length;
  const level = kernels.reduce((worst, entry) => Math.max(worst, entry.level), Level.normal);
  const roof = metric.isSpeed && best.roofline_percent;
  const content = [
    value !== undefined && el("b.figure", {}, metric.format(value)),
    (value === undefined || best.verdict !== "pass" || best.expected) && verdictBadge(best),
    value !== undefined && sparkline(best, metric),
    roof &&
      el(
        "span.roof",
        { title: "Share of the device's roofline" },
        meter(roof / 100),
        formatPercent(roof / 100),
      ),
    level > Level.normal && levelBadge(level),
    metric.isSpeed && noiseBadge(best),
    kernels.length > 1 &&
      failing > 0 &&
      el("span.badge.bad", {}, `${failing} of ${kernels.length} fail`),
    kernels.length > 1 &&
      failing === 0 &&
      el("small", {}, best.time_s && "best of ", plural(kernels.length, "kernel")),
    best.checked_shape &&
      el("small", { title: `Checked as ${best.checked_shape}` }, "at a smaller shape"),
    best.legal_as_is !== undefined &&
      el(
        "small",
        { title: best.illegal_reason },
        best.legal_as_is ? "legal as it stands" : "not legal as it stands",
      ),
    best.message && el("small.reason", {}, best.message),
  ];
  return el(`td.${hatching(best)}`, {}, caseButton("cell", best, content));
}

function trackerTable(rows, columns, metric) {
  const heading = (entry) =>
    el(`th.${hatching(entry)}`, { scope: "col" }, entry.backend, el("small", {}, entry.machine));
  const row = ({ problem }) => {
    const cells = groupBy(problem, (entry) => entry.where);
    const name = el(
      "th",
      { scope: "row" },
      breakable(problem[0].title),
      el("small", {}, breakable(problem[0].subtitle)),
    );
    return el(
      "tr",
      {},
      name,
      columns.map(({ where }) => trackerCell(cells.get(where), metric)),
    );
  };
  const head = el(
    "tr",
    {},
    el("th", { scope: "col" }, "Problem", el("small", {}, "[batch ×] M × N × K")),
    columns.map(heading),
  );
  return el("table.tracker", {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
}

function drawTracker(shown) {
  const results = shown.filter((entry) => !entry.absent);
  if (results.length === 0) return false;
  const [metric, chooser] = chooseMetric("cell", results);
  // Problems that more devices ran come first, and a page has only the columns that it fills.
  const problems = [...groupBy(results, problemKey).values()]
    .map((problem) => ({ problem, devices: new Set(problem.map((entry) => entry.where)).size }))
    .sort((a, b) => b.devices - a.devices);
  const [rows, pager] = paged("tracker_page", problems, 20);
  const columns = [
    ...groupBy(
      rows.flatMap(({ problem }) => problem),
      (entry) => entry.where,
    ).values(),
  ]
    .map(([first]) => first)
    .sort(
      (a, b) => (a.mode !== "hardware") - (b.mode !== "hardware") || a.where.localeCompare(b.where),
    );
  return [
    el("div.toolbar", {}, chooser),
    el("div.card.scrolls", {}, trackerTable(rows, columns, metric)),
    pager,
    note(
      "Choose a result for its diagnosis and rerun command. ",
      hasHistory && "Lines are the last 30 runs. ",
      metric.isSpeed &&
        results.some((entry) => entry.roofline_percent) &&
        "Bars are the share of the roofline. ",
      columns.some(hatching) && "Hatched results did not run on hardware, and have no speed.",
    ),
  ];
}

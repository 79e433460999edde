// One case in full: its diagnosis, its rerun command, its trends and every field.
"use strict";

/** Fields that have a place of their own above the list, or that only the page uses. */
const fieldsShownElsewhere = new Set([
  "message",
  "diagnosis",
  "rerun",
  "status",
  "series",
  "verdict",
  "failed",
  "shape",
  "details",
]);

function fieldList(entry) {
  const names = new Set([...Object.keys(data.help), ...Object.keys(data.cases.columns)]);
  const fields = [...names]
    .filter((name) => !fieldsShownElsewhere.has(name) && name !== "extra")
    .map((name) => [name, entry[name]])
    .concat(Object.entries(entry.extra ?? {}))
    .filter(([, value]) => value !== undefined && value !== "");
  return definitions(
    fields.map(([name, value]) => [name, formatField(name, value), data.help[name]]),
  );
}

const definitions = (rows) =>
  el(
    "dl",
    {},
    rows.map(([name, text, title]) => el("div", {}, el("dt", { title }, name), el("dd", {}, text))),
  );

function runList(entry) {
  const place = entry.history.last_run;
  const { command, version, labels } = latestRuns.find(({ run }) => run === place) ?? {};
  const rows = [
    ["date", describeRun(place)],
    ["host", runs[place].host],
    ["version", version],
    ...Object.entries(labels ?? {}),
  ];
  return [definitions(rows.filter(([, text]) => text)), command && el("pre.command", {}, command)];
}

function caseTrends(entry) {
  const card = (metric) => {
    const chart = metric.key !== "time_s" && trendChart(entry, metric, periodStart());
    return chart && el("div", {}, el("h4", {}, metric.label), chart);
  };
  const charts = entry.history.nights > 1 ? metrics.map(card).filter(Boolean) : [];
  return charts.length > 0 && [el("div.grid", {}, charts), marksLegend()];
}

function caseContent(entry, close) {
  const part = (title, content) => content && [el("h3", {}, title), content];
  const rivals = entry.absent
    ? []
    : cases.filter((other) => other.title === entry.title && sweepKey(other) === sweepKey(entry));
  const diagnosis = [entry.message, entry.diagnosis].filter(Boolean).join("\n");
  const heading = el("h2", { id: "case-title" }, entry.title, context(entry));
  return [
    el("header", {}, heading, el("button.plain", { click: close }, "Close")),
    el(
      "p.signs",
      {},
      verdictBadge(entry),
      entry.gflops && el("b.figure", {}, formatFlops(entry.gflops)),
      entry.time_s && el("span", {}, formatSeconds(entry.time_s)),
      noiseBadge(entry),
    ),
    entry.mode !== "hardware" &&
      el(
        "p.callout.hatched",
        {},
        `This result is ${entry.mode}: it did not run on hardware, and has no speed.`,
      ),
    hasHistory &&
      entry.findings.map((finding) =>
        el("p.callout", {}, levelBadge(finding.level), " ", findingText(finding)),
      ),
    part("Diagnosis", diagnosis && el("pre.diagnosis", { tabindex: 0 }, diagnosis)),
    part("Rerun", entry.rerun && commandBox(entry.rerun)),
    part("Trends", caseTrends(entry)),
    part("Kernels for this problem", rivals.length > 1 && kernelList(bestFirst(rivals))),
    part("Result", !entry.absent && fieldList(entry)),
    part(entry.absent ? "Last run" : "Run", runList(entry)),
  ];
}

/** Opens, changes or closes the dialog, as the URL says. */
function updateCase(dialog) {
  const id = address.get("case");
  const entry = id && entries.find((other) => other.id === id);
  if (!entry) {
    dialog.close();
    fill(dialog);
    return;
  }
  fill(
    dialog,
    el(
      "div.sheet",
      {},
      caseContent(entry, () => dialog.close()),
    ),
  );
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("button").focus();
  dialog.scrollTop = 0;
}

// Reads what reports/dashboard/page_data.cpp wrote. A trend stays packed until it is drawn.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const Level = { normal: 0, improved: 1, suspect: 2, alert: 3 };

const digitValues = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((digit, value) => {
  digitValues[digit.charCodeAt(0)] = value;
});

/** The integers of a PackedColumn, followed by zeros up to `length`. */
function unpack(text, length) {
  const values = new Float64Array(length);
  let at = 0;
  const read = () => {
    let number = 0;
    for (let weight = 1; ; weight *= 32) {
      const digit = digitValues[text.charCodeAt(at++)];
      number += (digit & 31) * weight;
      if (digit < 32) return number;
    }
  };
  for (let filled = 0, last = 0; at < text.length; ) {
    const step = read();
    if (step === 0) {
      const end = filled + read();
      values.fill(last, filled, end);
      filled = end;
    } else {
      last += step % 2 ? -(step + 1) / 2 : step / 2;
      values[filled++] = last;
    }
  }
  return values;
}

/** A table's rows. Each reads its fields from the columns, and has room for more of its own. */
function readTable({ rows, columns, values }) {
  const fields = {};
  for (const [name, text] of Object.entries(columns)) {
    let places;
    Object.defineProperty(fields, name, {
      get() {
        places ??= unpack(text, rows);
        return values[places[this.place]] ?? undefined;
      },
    });
  }
  return Array.from({ length: rows }, (_, place) =>
    Object.assign(Object.create(fields), { place }),
  );
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const runs = readTable(data.runs);
const runTimes = runs.map((run) => Date.parse(run.date));
const latestRuns = readTable(data.latest);
const allSeries = readTable(data.series);
const findings = readTable(data.findings);
const findingsBySeries = groupBy(findings, (finding) => finding.series);
const hasHistory = allSeries.some((series) => series.nights > 1);

/** By the number of a status: whether the case got as far as it was asked to. */
const isGood = data.statuses.map((status) => status === "pass" || status === "compiled");

const measureIndex = (column) => data.measures.findIndex((measure) => measure.column === column);

/** A column that was never measured is one row of zeros: a difference of 0, and their number. */
const everHad = (series, column) =>
  !/^(A[g-z0-9+/]*[A-Za-f])?$/.test(data.trends[series.place].split(" ")[3 + measureIndex(column)]);

/** One column of a series: each point's run, status, figure (NaN if none) and level. */
function readTrend(series, column) {
  const index = measureIndex(column);
  const texts = data.trends[series.place].split(" ");
  const part = (i) => unpack(texts[i], series.nights);
  const [places, statuses, levels, figures] = [part(0), part(1), part(2), part(3 + index)];
  const exact = data.measures[index].exact;
  for (let i = 0; i < places.length; i++) {
    if (i > 0) places[i] += places[i - 1];
    levels[i] = (levels[i] >> (2 * index)) & 3;
    if (figures[i] === 0) figures[i] = NaN;
    else if (!exact) figures[i] = data.least_figure * Math.exp(figures[i] / data.steps_per_e);
  }
  return { places, statuses, levels, figures };
}

/** Gives a case, or a series that no longer has one, what every section asks of it. */
function complete(entry, series, id) {
  entry.id = id;
  entry.history = series;
  entry.findings = findingsBySeries.get(series.place) ?? [];
  entry.level = Math.max(Level.normal, ...entry.findings.map((finding) => finding.level));
  entry.noisy = series.noise > data.noisy_above;
  entry.machine = [
    entry.device || entry.target,
    entry.device?.includes(entry.mode) ? "" : entry.mode,
  ]
    .filter((part) => part && part !== "hardware")
    .join(", ");
  entry.where = entry.machine ? `${entry.backend}: ${entry.machine}` : entry.backend;
  return entry;
}

/** Each case's latest result. Rows that are the same problem share a series. */
const cases = readTable(data.cases);
const entryOfSeries = new Map();
for (const result of cases) {
  const series = allSeries[result.series];
  const isFirst = !entryOfSeries.has(series.place);
  if (isFirst) entryOfSeries.set(series.place, result);
  complete(result, series, isFirst ? series.id : `${series.id}-${result.place}`);
  const conditions = [
    result.details,
    result.prepacked && "prepacked",
    result.cache === "warm" && "warm",
  ];
  result.types = `${result.a_type},${result.b_type},${result.c_type}`;
  result.title = `${result.name ?? ""} ${result.shape.replaceAll("x", "×")}`.trim();
  result.subtitle = [result.model, result.types, result.layout, ...conditions]
    .filter(Boolean)
    .join(" · ");
}

/** The cases, and the series that have gone missing. */
const entries = [...cases];
for (const place of findingsBySeries.keys()) {
  if (entryOfSeries.has(place)) continue;
  const series = allSeries[place];
  const { name, backend, device, mode } = series;
  const absent = {
    title: name,
    subtitle: "",
    backend,
    device,
    mode,
    verdict: "absent",
    absent: true,
  };
  entryOfSeries.set(place, complete(absent, series, series.id));
  entries.push(absent);
}

const allTypes = [...new Set(cases.map((entry) => entry.types))].sort();

const failsUnexpectedly = (entry) => entry.failed && !entry.expected;

/** Of entries that share a series, the first. */
const onePerSeries = (some) =>
  [...groupBy(some, (entry) => entry.history).values()].map(([first]) => first);

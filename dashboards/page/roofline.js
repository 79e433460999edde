// A roofline for each device: throughput against the operations done for each byte moved.
"use strict";

const intensityOf = (entry) => entry.gflops / entry.gbytes_per_s;
const highest = (some, figureOf) => some.reduce((most, item) => Math.max(most, figureOf(item)), 0);

/**
 * The roof over cases of one type. A result holds its share of the roofline, which gives the roof's
 * height there. Where the backend measures none, the best that was reached stands in for it.
 */
function roofOf(some, bandwidth, heightOf) {
  const peak = highest(some, heightOf);
  const [left, right] = [
    1 / highest(some, (entry) => 1 / intensityOf(entry)),
    highest(some, intensityOf),
  ];
  const ridge = Math.min(Math.max(peak / bandwidth, left), right);
  return [left, ridge, right].map((x) => ({ x, y: Math.min(peak, bandwidth * x) }));
}

/** One of the cases that would land on each spot of the chart. */
function visiblePoints(some) {
  const spot = (entry) =>
    `${Math.round(50 * Math.log(intensityOf(entry)))} ${Math.round(30 * Math.log(entry.gflops))}`;
  return [...groupBy(some, spot).values()].map(([entry]) => ({
    x: intensityOf(entry),
    y: entry.gflops,
    entry,
  }));
}

/** Ticks at powers of ten, or at 1, 2 and 5 times them where the range is short. */
function logAxis(values, text, format) {
  const [min, max] = [
    1 / highest(values, (value) => 1 / value) / 1.5,
    highest(values, (value) => value) * 1.5,
  ];
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power++) {
    for (const digit of max / min > 500 ? [1] : [1, 2, 5])
      ticks.push({ value: digit * 10 ** power });
  }
  return {
    type: "logarithmic",
    min,
    max,
    title: { display: Boolean(text), text },
    afterBuildTicks(axis) {
      axis.ticks = ticks.filter(({ value }) => value >= min && value <= max);
    },
    ticks: { maxRotation: 0, callback: (value) => format(value).replace(/\.0+\b/, "") },
  };
}

/** For each type, its cases and its roof. */
function rooflineDatasets(device, measured) {
  const heightOf = (entry) =>
    measured ? (100 * entry.gflops) / entry.roofline_percent || 0 : entry.gflops;
  // Operands in a warm cache are not bound by memory, and say nothing of its rate.
  const cold = device.filter((entry) => entry.cache !== "warm");
  const bandwidth = highest(cold, (entry) => heightOf(entry) / intensityOf(entry)) || Infinity;
  return [...groupBy(device, (entry) => entry.types)].flatMap(([label, some]) => [
    {
      label,
      data: visiblePoints(some),
      ...seriesLook(allTypes.indexOf(label)),
      pointRadius: 3.5,
      pointHoverRadius: 6,
    },
    {
      data: roofOf(some, bandwidth, heightOf).filter(({ y }) => y > 0),
      ...seriesLook(allTypes.indexOf(label)),
      showLine: true,
      borderWidth: 1,
      borderDash: measured ? [] : [4, 3],
      // Over a single intensity the line has no length, so it is drawn as a dash.
      pointStyle: "line",
      pointRadius: ({ dataset: { data } }) => (data[0]?.x > 0.9 * data.at(-1)?.x ? 16 : 0),
      pointHitRadius: 0,
    },
  ]);
}

function rooflineOptions(datasets) {
  const points = datasets.flatMap((dataset) => dataset.data);
  const label = ({ raw: { entry } }) => [
    entry.title,
    entry.kernel,
    `${formatFlops(entry.gflops)}, ${formatBandwidth(entry.gbytes_per_s)}`,
  ];
  const [intensities, rates] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  return {
    parsing: false,
    onClick(_, hits) {
      const entry = hits
        .map((hit) => datasets[hit.datasetIndex].data[hit.index].entry)
        .find(Boolean);
      if (entry) address.set({ case: entry.id });
    },
    plugins: {
      legend: { labels: { filter: (item) => item.text } },
      tooltip: { filter: (item) => item.raw.entry, callbacks: { title: () => "", label } },
    },
    scales: {
      x: logAxis(intensities, "FLOP per byte", (value) => String(Number(value.toPrecision(3)))),
      y: logAxis(rates, "", formatFlops),
    },
  };
}

function rooflineCard(device) {
  const measured = device.some((entry) => entry.roofline_percent);
  const datasets = rooflineDatasets(device, measured);
  const description = `Roofline of ${plural(device.length, "case")} on ${device[0].where}`;
  const chart = chartBox("tall", description, {
    type: "scatter",
    data: { datasets },
    options: rooflineOptions(datasets),
  });
  const meaning = measured
    ? "line: the roofline that the backend gave"
    : "dashed: the best rates reached here, not the device's limits";
  return el("div.card.padded", {}, el("h3", {}, device[0].where, el("small", {}, meaning)), chart);
}

function drawRoofline(shown) {
  const timed = shown.filter((entry) => entry.gflops > 0 && entry.gbytes_per_s > 0);
  if (timed.length === 0) return note("None of these cases was timed on hardware.");
  const [devices, pager] = paged(
    "roofline_page",
    [...groupBy(timed, (entry) => entry.where).values()],
    4,
  );
  return [el("div.grid.halves", {}, devices.map(rooflineCard)), pager];
}

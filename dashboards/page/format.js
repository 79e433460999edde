// Figures and dates as text.
"use strict";

const threeDigits = (value) => (value >= 99.95 ? value.toFixed(0) : value.toPrecision(3));
const formatCount = (value) => Math.round(value).toLocaleString("en-US");
const plural = (count, noun, nouns = `${noun}s`) =>
  `${formatCount(count)} ${count === 1 ? noun : nouns}`;
const formatPercent = (share) => `${(100 * share).toFixed(0)}%`;

/** `units` rise by `base`, and `value` is in the first of them. */
function scaled(value, base, units) {
  let unit = 0;
  for (; value >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
  return `${threeDigits(value)} ${units[unit]}`;
}

const formatSeconds = (seconds) => scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
const formatFlops = (gflops) =>
  scaled(gflops * 1e3, 1000, ["MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"]);
const formatBandwidth = (gbytes) => scaled(gbytes * 1e3, 1000, ["MB/s", "GB/s", "TB/s"]);
const formatBits = (bits) => `${bits.toFixed(1)} bits`;
const formatBytes = (bytes) =>
  bytes < 1024 ? `${Math.round(bytes)} B` : scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);

/** What can be shown of a case and followed through time; `column` is what the history keeps. */
const metrics = [
  { key: "gflops", column: "time_s", label: "Throughput", format: formatFlops, isSpeed: true },
  { key: "time_s", label: "Kernel time", format: formatSeconds, isSpeed: true },
  { key: "compile_s", label: "Compile time", format: formatSeconds },
  { key: "ir_lines", label: "IR size", format: (lines) => `${formatCount(lines)} lines` },
  { key: "load_s", label: "Load time", format: formatSeconds },
  { key: "binary_bytes", label: "Binary size", format: formatBytes },
  { key: "compile_peak_bytes", label: "Compiler memory", format: formatBytes },
  { key: "effective_bits", label: "Precision", format: formatBits },
].map((metric) => ({ column: metric.key, ...metric }));

/** Any field of a result, by the unit in its name. */
function formatField(name, value) {
  const metric = metrics.find(({ key }) => key === name);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  if (metric) return metric.format(value);
  if (name === "gbytes_per_s") return formatBandwidth(value);
  if (name.endsWith("_s") && !name.endsWith("_per_s")) return formatSeconds(value);
  if (name.endsWith("_bytes")) return formatBytes(value);
  return Number.isInteger(value) ? formatCount(value) : threeDigits(value);
}

/** Dates are in UTC, as gemmbench prints them. */
function describeRun(place) {
  const { date, commit } = runs[place];
  const when = runTimes[place] ? `${date.slice(0, 10)} ${date.slice(11, 16)}` : "an unknown date";
  return commit ? `${when} (${commit.slice(0, 12)})` : when;
}

const withArrows = (text) => text.replaceAll(" -> ", " → ");

// Tuning sweeps: the kernels and configurations that ran one problem on one device, best first.
"use strict";

const sweepKey = (entry) => `${problemKey(entry)}\n${entry.where}`;

/** "tiled[BM=64,BN=32]" has the parameters [["tiled BM", "64"], ["tiled BN", "32"]]. */
function parametersOf({ kernel = "" }) {
  const open = kernel.lastIndexOf("[");
  if (open < 0 || !kernel.endsWith("]")) return [];
  return kernel
    .slice(open + 1, -1)
    .split(",")
    .map((pair) => `${kernel.slice(0, open)} ${pair}`.split(/=(?=[^=]*$)/));
}

/** For each parameter that varies, how close to the winner each of its values can get. */
function parameterEffects(ranked) {
  const timed = ranked.filter((entry) => entry.time_s);
  const settings = timed.flatMap((entry) =>
    parametersOf(entry).map(([name, value = ""]) => ({ name, value, entry })),
  );
  const line = ([name, all]) => {
    const bests = [...groupBy(all, ({ value }) => value).values()].map(([best]) => best);
    bests.sort((a, b) => a.value.localeCompare(b.value, "en", { numeric: true }));
    const chip = ({ value, entry }) =>
      el(
        `span.badge.${entry === timed[0] ? "chosen" : "neutral"}`,
        {},
        `${value}: ${formatPercent(timed[0].time_s / entry.time_s)}`,
      );
    return bests.length > 1 && el("p.signs", {}, el("small", {}, name), bests.map(chip));
  };
  const lines = [...groupBy(settings, ({ name }) => name)].map(line).filter(Boolean);
  return (
    lines.length > 0 &&
    el("div.effects", {}, note("Each value's best speed, as a share of the winner's"), lines)
  );
}

function kernelRow(entry, winner) {
  const costs = [
    entry.compile_s && `compile ${formatSeconds(entry.compile_s)}`,
    entry.registers && plural(entry.registers, "register"),
    entry.spills && plural(entry.spills, "spill"),
  ];
  const speed = entry.time_s && [
    meter(winner.time_s / entry.time_s),
    el("b.figure", {}, entry.gflops ? formatFlops(entry.gflops) : formatSeconds(entry.time_s)),
  ];
  const name = el(
    "span",
    {},
    breakable(entry.kernel),
    el("small", {}, costs.filter(Boolean).join(" · ")),
  );
  return caseButton(`kernel.${hatching(entry)}`, entry, name, speed || verdictBadge(entry));
}

/** The first rows, and the others when they are asked for. */
function kernelList(ranked) {
  const rows = (some) => some.map((entry) => kernelRow(entry, ranked[0]));
  const rest = ranked.slice(6);
  const failing = rest.filter(failsUnexpectedly).length;
  const more = el("div");
  const summary = el(
    "summary",
    {},
    `${formatCount(rest.length)} more`,
    failing && `, ${formatCount(failing)} failing`,
  );
  return [
    rows(ranked.slice(0, 6)),
    rest.length > 0 && el("details", { toggle: () => fill(more, rows(rest)) }, summary, more),
  ];
}

function sweepCard(kernels) {
  const ranked = bestFirst(kernels);
  const [{ title, where, subtitle }] = ranked;
  const heading = el("h3", {}, title, el("small", {}, `${where} · ${subtitle}`));
  return el("div.card.padded", {}, heading, kernelList(ranked), parameterEffects(ranked));
}

function drawSweeps(shown) {
  const sweeps = [
    ...groupBy(
      shown.filter((entry) => !entry.absent),
      sweepKey,
    ).values(),
  ].filter((some) => some.some(({ kernel }) => kernel !== some[0].kernel));
  if (sweeps.length === 0)
    return note("None of these problems ran with more than one kernel: try --kernel all.");
  const [visible, pager] = paged("sweeps_page", sweeps, 4);
  return [el("div.grid.halves", {}, visible.map(sweepCard)), pager];
}

// The first section: the verdict, the counts, and what changed.
"use strict";

/** Whether the finding was not there, at this level, before the latest run of its job. */
function isNew(finding) {
  const series = allSeries[finding.series];
  if (finding.subject === "presence")
    return latestRuns.some(({ run }) => run === finding.first_run);
  if (finding.first_run === series.last_run) return true;
  return (
    finding.subject !== "status" &&
    readTrend(series, finding.subject).levels.at(-2) !== finding.level
  );
}

function headline(shown) {
  const count = (subset) => shown.filter(subsets.get(subset).has).length;
  const [alerts, failing, suspects] = [count("alert"), count("failing"), count("suspect")];
  const verb = (cases, one, many) => `${plural(cases, "case")} ${cases === 1 ? one : many}`;
  if (alerts) return ["bad", verb(alerts, "has regressed", "have regressed")];
  if (failing) return ["bad", verb(failing, "fails", "fail")];
  if (latestRuns.some((run) => run.never_ran > 0)) return ["warn", "Some cases never ran"];
  if (suspects) return ["warn", `No regressions; ${verb(suspects, "is", "are")} suspect`];
  if (!shown.some((entry) => ["pass", "compiled"].includes(entry.status)))
    return ["neutral", "Nothing passed"];
  return ["good", hasHistory ? "No regressions" : "No unexpected failures"];
}

/** A count for each subset, which is also the way to filter by it. */
function tiles() {
  const all = filteredEntries("");
  const tones = { alert: "bad", suspect: "warn", failing: "bad" };
  const tile = ([key, { label, has }]) => {
    if (!key || (!hasHistory && ["alert", "suspect", "noisy"].includes(key))) return false;
    const count = all.filter(has).length;
    const pressed = address.get("show") === key;
    const click = () => address.set({ show: !pressed && key, ...firstPages });
    const figure = el(`strong.${count ? (tones[key] ?? "") : "neutral"}`, {}, formatCount(count));
    return el(
      "button.tile",
      { id: `tile-${key}`, "aria-pressed": String(pressed), click },
      figure,
      label,
    );
  };
  return el("div.tiles", {}, [...subsets].map(tile));
}

/** What a finding says: in the list, and in the case's details. */
function findingText(finding) {
  const cause = finding.cause && ` · changed then: ${withArrows(finding.cause)}`;
  return [
    withArrows(finding.change).replace(/(?<=\d )us\b/g, "µs"),
    hasHistory && el("small", {}, `since ${describeRun(finding.first_run)}`, cause),
  ];
}

function findingRow({ finding, entry, fresh }) {
  const metric = metrics.find(({ column }) => column === finding.subject);
  const isFailure = finding.subject === "status" && entry.failed;
  return el(
    `li.${hatching(entry)}`,
    {},
    caseButton(
      "finding",
      entry,
      el(
        "span.level",
        {},
        isFailure && !finding.level ? verdictBadge(entry) : levelBadge(finding.level),
      ),
      el("span", {}, el("b", {}, entry.title), context(entry)),
      el(
        "span.change",
        {},
        hasHistory && fresh && el("span.fresh", {}, "new"),
        (hasHistory || !entry.message) && findingText(finding),
        isFailure && el("span.reason", {}, entry.message),
      ),
      metric && sparkline(entry, metric),
    ),
  );
}

/** A case that has never passed is no regression, but matters more than a suspect time. */
const urgency = ({ finding, entry }) =>
  Math.max(finding.level, failsUnexpectedly(entry) ? Level.suspect + 0.5 : 0);

function drawChanges(shown) {
  const rows = onePerSeries(shown.filter((entry) => entry.findings.length > 0))
    .flatMap((entry) =>
      entry.findings.map((finding) => ({
        finding,
        entry,
        fresh: isNew(finding),
      })),
    )
    .sort(
      (a, b) =>
        urgency(b) - urgency(a) || b.fresh - a.fresh || b.finding.first_run - a.finding.first_run,
    );
  const [visible, pager] = paged("changes_page", rows, 8);
  const [tone, verdict] = headline(shown);
  const fresh = rows.filter((row) => row.fresh).length;
  const added = shown.filter((entry) => entry.history.nights === 1 && !entry.absent).length;
  const summary = [
    `${plural(shown.length, "case")}${isFiltered() ? ` of ${formatCount(entries.length)}` : ""}.`,
    hasHistory &&
      `${fresh ? plural(fresh, "change") : "Nothing"} ${fresh > 1 ? "are" : "is"} new in the latest run.`,
    hasHistory &&
      rows.length > fresh &&
      `${formatCount(rows.length - fresh)} still open from earlier.`,
    hasHistory && added && `${plural(added, "case")} ran for the first time.`,
    ...latestRuns.map(
      ({ never_ran: missing }) =>
        missing > 0 && `The run is not whole: ${plural(missing, "case")} never ran.`,
    ),
  ];
  return [
    el(
      `p.verdict.${tone}`,
      {},
      shown.length
        ? [verdict, isFiltered() && " in this selection"]
        : isFiltered()
          ? "No case matches the filters"
          : "No results",
    ),
    el("p.summary", {}, summary.filter(Boolean).join(" ")),
    tiles(),
    rows.length > 0 && el("ul.findings.card", {}, visible.map(findingRow)),
    pager,
  ];
}

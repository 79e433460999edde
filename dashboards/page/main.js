// Lays out the sections, and draws each when it is in view and its part of the URL has changed.
"use strict";

const sections = [
  {
    id: "changes",
    link: "Changes",
    title: hasHistory ? "What changed last night" : "Summary",
    draw: drawChanges,
    keys: [],
  },
  { id: "tracker", title: "Tracker", draw: drawTracker, keys: ["cell"] },
  { id: "trends", title: "Trends", draw: drawTrends, keys: ["trend", "days"] },
  { id: "roofline", title: "Roofline", draw: drawRoofline, keys: [] },
  { id: "sweeps", link: "Sweeps", title: "Tuning sweeps", draw: drawSweeps, keys: [] },
];
const form = document.getElementById("filters");
const dialog = document.getElementById("case");
const darkMode = matchMedia("(prefers-color-scheme: dark)");

function drawSection(section) {
  const state = JSON.stringify([
    darkMode.matches,
    [...filterKeys, ...section.keys, `${section.id}_page`].map(address.get),
  ]);
  if (state === section.drawnState) return;
  section.drawnState = state;
  const focused = section.body.contains(document.activeElement) && document.activeElement.id;
  fill(section.body, section.draw(filteredEntries()) || note("No results."));
  if (focused) document.getElementById(focused)?.focus();
  drawCharts();
}

function update() {
  applyChartTheme();
  updateFilters(form);
  sections.filter((section) => section.inView).forEach(drawSection);
  updateCase(dialog);
  drawCharts();
}

/** The sections above are drawn first, or they would push this one out of view. */
function jumpTo(section) {
  sections.slice(0, sections.indexOf(section) + 1).forEach(drawSection);
  section.heading.focus({ preventScroll: true });
  section.heading.scrollIntoView();
}

function buildSections() {
  for (const section of sections) {
    section.heading = el("h2", { id: `${section.id}-title`, tabindex: -1 }, section.title);
    section.body = el("div.section-body");
    section.inView = section === sections[0];
    const element = el(
      "section",
      { id: section.id, "aria-labelledby": section.heading.id },
      section.heading,
      section.body,
    );
    document.querySelector("main").append(element);
    const onChange = (changes) => {
      section.inView = changes.at(-1).isIntersecting;
      if (section.inView) drawSection(section);
    };
    new IntersectionObserver(onChange, { rootMargin: "300px" }).observe(element);
    const click = () => {
      address.set({ section: section.id }, { replace: true });
      jumpTo(section);
    };
    document
      .getElementById("contents")
      .append(el("button", { click }, section.link ?? section.title));
  }
}

/** A nightly job that has stopped must not pass for one that finds nothing. */
function provenance() {
  if (runs.length === 0) return false;
  const days = Math.floor((Date.now() - runTimes.at(-1)) / 864e5);
  const parts = [
    describeRun(runs.length - 1),
    runs.at(-1).host,
    runs.length > 1 && plural(runs.length, "run"),
    "times in UTC",
  ];
  return [
    parts.filter(Boolean).join(" · "),
    hasHistory && days >= 2 && el("span.badge.warn", {}, `no run for ${days} days`),
  ];
}

function listen() {
  addEventListener("hashchange", update);
  addEventListener("beforeprint", () => sections.forEach(drawSection));
  darkMode.addEventListener("change", update);
  dialog.addEventListener(
    "close",
    () => !dialog.open && address.get("case") && address.set({ case: "" }),
  );
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === form.elements.q || dialog.open) return;
    event.preventDefault();
    form.elements.q.focus();
  });
}

fill(document.getElementById("provenance"), provenance());
buildFilters(form);
buildSections();
listen();
update();
drawSection(sections[1]);
const linked = sections.find(({ id }) => id === address.get("section"));
if (linked && !dialog.open) jumpTo(linked);

// Elements and controls. Text only ever enters the page as text nodes and attribute values.
"use strict";

/** `kind` is a tag with classes, as "p.note". Children may be nested arrays; false is left out. */
function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = ["svg", "path", "circle"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  fill(element, children);
  return element;
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
}

/** Lets a shape or a list break between its parts, before it has to break inside a number. */
const breakable = (text = "") => text.split(/(?<=[×,[])/).map((part) => [part, el("wbr")]);

const note = (...text) => el("p.note", {}, text);

/** A menu of [value, label] pairs, the first of which is the default. */
function menu(key, label, options, alsoSet = {}) {
  const change = ({ target }) =>
    address.set({ [key]: target.selectedIndex ? target.value : "", ...alsoSet });
  const items = options.map(([value, text]) =>
    el("option", { value, selected: value === address.get(key) }, text),
  );
  return el("select", { id: `choose-${key}`, name: key, "aria-label": label, change }, items);
}

/** A row of buttons for the metrics that some entry has. Gives the chosen one, and the row. */
function chooseMetric(key, shown, alsoSet = {}) {
  const known = metrics.filter((metric) => shown.some((entry) => entry[metric.key] !== undefined));
  const chosen =
    metrics.find((metric) => metric.key === address.get(key)) ?? known[0] ?? metrics[0];
  const button = (metric) => {
    const click = () => address.set({ [key]: metric.key, ...alsoSet });
    return el(
      "button",
      { id: `${key}-${metric.key}`, "aria-pressed": String(metric === chosen), click },
      metric.label,
    );
  };
  const offered = metrics.filter((metric) => metric === chosen || known.includes(metric));
  return [
    chosen,
    el("div.segments", { role: "group", "aria-label": "Measure" }, offered.map(button)),
  ];
}

/** One page of `items`, and the buttons that turn it. Only that page is ever drawn. */
function paged(key, items, size) {
  const last = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(Math.max(parseInt(address.get(key), 10) || 1, 1), last);
  const first = (page - 1) * size;
  const visible = items.slice(first, first + size);
  const turn = (label, to) => {
    const exists = to >= 1 && to <= last;
    const click = () => exists && address.set({ [key]: to > 1 && to });
    return el(
      "button.plain",
      { id: `${key}-${label}`, "aria-disabled": String(!exists), click },
      label,
    );
  };
  const range = `${formatCount(first + 1)}–${formatCount(first + visible.length)} of ${formatCount(items.length)}`;
  return [
    visible,
    last > 1 && el("div.pager", {}, range, turn("Previous", page - 1), turn("Next", page + 1)),
  ];
}

/** Opens the case's details. */
const caseButton = (kind, entry, ...content) =>
  el(
    `button.${kind}`,
    { "aria-haspopup": "dialog", click: () => address.set({ case: entry.id }) },
    content,
  );

/** A command, and a button that copies it. */
function commandBox(command) {
  // A line may break between words, but not after an option's hyphens.
  const text = el(
    "pre.command",
    {},
    command.split(/( )/).map((word) => (word === " " ? word : el("span", {}, word))),
  );
  const click = async ({ target }) => {
    getSelection().selectAllChildren(text);
    // A page that is served over plain HTTP has no clipboard object.
    await (navigator.clipboard?.writeText(command) ?? document.execCommand("copy"));
    target.textContent = "Copied";
  };
  return el("div.copyable", {}, text, el("button.plain", { click }, "Copy"));
}

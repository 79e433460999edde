// The filters, which apply to every section.
"use strict";

const filterKeys = ["q", "device", "types", "show"];
const firstPages = {
  changes_page: "",
  tracker_page: "",
  trends_page: "",
  roofline_page: "",
  sweeps_page: "",
};

const subsets = new Map([
  ["", { label: "All results", has: () => true }],
  ["alert", { label: "Regressed", has: (entry) => entry.level === Level.alert }],
  ["suspect", { label: "Suspect", has: (entry) => entry.level === Level.suspect }],
  ["failing", { label: "Failing", has: failsUnexpectedly }],
  ["passing", { label: "Pass on hardware", has: (entry) => entry.verdict === "pass" }],
  ["emulated", { label: "Emulated", has: (entry) => entry.mode === "emulated" }],
  ["noisy", { label: "Noisy", has: (entry) => entry.noisy }],
]);

const normalised = (text) => text.toLowerCase().replaceAll("×", "x");

function matchesWords(entry, words) {
  const { title, subtitle, where, kernel, verdict, message } = entry;
  entry.searchText ??= normalised([title, subtitle, where, kernel, verdict, message].join(" "));
  return words.every((word) => entry.searchText.includes(word));
}

/** The entries that pass the filters, with another subset than the URL's if one is given. */
function filteredEntries(show = address.get("show")) {
  const words = normalised(address.get("q")).split(/\s+/).filter(Boolean);
  const [device, types] = [address.get("device"), address.get("types")];
  const subset = subsets.get(show) ?? subsets.get("");
  return entries.filter(
    (entry) =>
      (!device || entry.where === device) &&
      (!types || entry.types === types) &&
      subset.has(entry) &&
      (words.length === 0 || matchesWords(entry, words)),
  );
}

const isFiltered = () => filterKeys.some(address.get);

function buildFilters(form) {
  const choices = (all, values) => [
    ["", all],
    ...[...new Set(values)].sort().map((value) => [value, value]),
  ];
  const input = ({ target }) => address.set({ q: target.value, ...firstPages }, { replace: true });
  const clear = () => {
    address.set({ ...Object.fromEntries(filterKeys.map((key) => [key, ""])), ...firstPages });
    form.elements.q.focus();
  };
  fill(
    form,
    el("input", {
      type: "search",
      name: "q",
      placeholder: "Search names, shapes, kernels and messages",
      "aria-label": "Search",
      input,
    }),
    menu(
      "device",
      "Device",
      choices(
        "All devices",
        entries.map((entry) => entry.where),
      ),
      firstPages,
    ),
    menu("types", "Types", choices("All types", allTypes), firstPages),
    menu(
      "show",
      "Results",
      [...subsets].map(([value, { label }]) => [value, label]),
      firstPages,
    ),
    el("button.plain", { type: "button", name: "clear", click: clear }, "Clear"),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
}

/** Makes the form say what the URL says, as after Back. */
function updateFilters(form) {
  for (const key of filterKeys) {
    if (form.elements[key].value !== address.get(key)) form.elements[key].value = address.get(key);
  }
  form.elements.clear.hidden = !isFiltered();
}

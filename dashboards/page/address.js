// Everything that the reader chooses lives after the '#' of the URL, so that a link shows the same.
"use strict";

const address = {
  get: (key) => new URLSearchParams(location.hash.slice(1)).get(key) ?? "",

  /** An empty value removes its key. With `replace`, the Back button skips this step. */
  set(changes, { replace = false } = {}) {
    const state = new URLSearchParams(location.hash.slice(1));
    state.delete("all");
    for (const [key, value] of Object.entries(changes)) {
      if (value) state.set(key, value);
      else state.delete(key);
    }
    // A bare '#' would scroll to the top.
    location[replace ? "replace" : "assign"](`#${String(state) || "all"}`);
  },
};

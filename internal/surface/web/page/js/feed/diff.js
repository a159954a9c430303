// Unified diffs, and the lists of files that go with them.

import { fold, h } from "../lib/dom.js";
import { exact } from "../lib/text.js";
import { shortPath } from "../state.js";

/** @import { FileChange } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */

/** @type {(text: string) => string[]} The lines from the first hunk on. */
const hunkLines = (text) => text.slice(Math.max(text.search(/^@@/m), 0)).replace(/\r?\n$/, "").split(/\r?\n/);

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function diff(text) {
  let [before, after] = [1, 1];
  /** @type {(kind: string, number: number | "", line: string) => HTMLElement} */
  const row = (kind, number, line) =>
    h("div", { class: kind }, h("span", { class: "number", "aria-hidden": "true" }, String(number)), h("span", { class: "sign" }, line.charAt(0)), h("span", {}, exact(line.slice(1))));
  const rows = hunkLines(text).map((line, i) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      return i > 0 && row("gap", "", " ⋯");
    }
    if (line.startsWith("+")) return row("added", after++, line);
    if (line.startsWith("-")) return row("removed", before++, line);
    if (line.startsWith("\\")) return row("gap", "", line.slice(1));
    before++;
    return row("kept", after++, line);
  });
  return h("div", { class: "diff", tabindex: 0 }, rows);
}

/**
 * @param {number} added
 * @param {number} removed
 * @returns {HTMLElement}
 */
function tally(added, removed) {
  return h("span", { class: "tally" }, added > 0 && h("span", { class: "good" }, `+${added}`), removed > 0 && h("span", { class: "bad" }, `−${removed}`));
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function tallyOf(text) {
  const lines = hunkLines(text);
  return tally(lines.filter((line) => line.startsWith("+")).length, lines.filter((line) => line.startsWith("-")).length);
}

/**
 * Shows one changed file, which opens to its diff if it has one.
 * @param {FileChange} file
 * @returns {HTMLElement}
 */
export function fileRow({ path, change, lines_added, lines_removed, reason, diff: text }) {
  /** @type {Child} */
  const line = [h("span", { class: "path" }, exact(shortPath(path))), h("span", { class: "faint" }, reason || (change !== "changed" && change)), tally(lines_added, lines_removed)];
  return text ? fold("file", line, () => diff(text)) : h("div", { class: "file" }, line);
}

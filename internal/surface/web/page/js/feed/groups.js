// Keeps rows in groups, which the browser skips while they are out of sight. To skip row by row costs it more than that saves.

import { h } from "../lib/dom.js";

const rowsInGroup = 50;
/** By then a group has been laid out, so it keeps its true height and scrolling does not jump. */
const measuredMs = 1000;

/**
 * @param {ParentNode} parent
 * @param {...HTMLElement} rows
 */
export function appendRows(parent, ...rows) {
  for (const row of rows) {
    const last = parent.lastElementChild;
    (last && last.childElementCount < rowsInGroup ? last : parent.appendChild(newGroup())).append(row);
  }
}

/** @returns {HTMLElement} */
function newGroup() {
  const group = h("div", { class: "group" });
  setTimeout(() => group.classList.add("measured"), measuredMs);
  return group;
}

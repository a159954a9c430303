// Shows text from a model, a tool or a file so that it cannot pass for something else.

import { button, h } from "./dom.js";
import { count } from "./format.js";
import { icon } from "./icons.js";
import { copy } from "./toast.js";

/** @import { Child } from "./dom.js" */

// Controls, direction marks, characters without a shape, and spaces that a shell does not take for spaces.
const unseen = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
// Only those that hide or reorder their neighbours: emoji and many scripts need the rest.
const misleading = /((?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029])/u;
const terminalCodes = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g;

/**
 * @param {string} text
 * @param {RegExp} pattern Captures one character.
 * @returns {(Node | string)[]}
 */
function marked(text, pattern) {
  return text.split(pattern).map((part, i) => {
    if (i % 2 === 0) return part;
    const code = (part.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return h("span", { class: "unseen-character", title: "A character that has no shape of its own" }, `U+${code}`);
  });
}

/** For what the user is asked to approve. @type {(text: string) => (Node | string)[]} */
export const exact = (text) => marked(text, unseen);

/** For all other text. @type {(text: string) => (Node | string)[]} */
export const plain = (text) => marked(text, misleading);

/** For an attribute, or a line that is cut short. @type {(text: string) => string} */
export const oneLine = (text) => text.slice(0, 400).replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();

/**
 * Shows what a program printed, without its colours and the lines that it wrote over.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function output(text) {
  const lines = text.replace(terminalCodes, "").trimEnd().split(/\r*\n/);
  return h("pre", { class: "output", tabindex: 0 }, plain(lines.map((line) => line.slice(line.lastIndexOf("\r") + 1)).join("\n")));
}

/**
 * @param {string} text
 * @param {string} label
 * @returns {HTMLButtonElement}
 */
export function copyButton(text, label) {
  return button(icon("copy"), () => copy(text), { class: "quiet square small copy", "aria-label": label, title: label });
}

/**
 * Shows every field of a call's input, whole.
 * @param {[string, unknown][]} entries
 * @returns {Child}
 */
export function fields(entries) {
  const row = (/** @type {[string, unknown]} */ [name, value]) => [
    h("dt", {}, exact(name)),
    h("dd", {}, exact(typeof value === "string" ? value : JSON.stringify(value, null, 2))),
  ];
  return entries.length > 0 && h("dl", { class: "fields" }, entries.flatMap(row));
}

/**
 * Shows a command whole. It says how many lines there are, since blank ones could push the last out of sight.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function command(text) {
  const lines = text.split("\n").length;
  return h("div", { class: "command" }, lines > 3 && h("span", { class: "faint" }, count(lines, "line")), h("pre", {}, exact(text)));
}

/**
 * Makes a link if the address is one for the web or for mail, and else only its text.
 * @param {string} address
 * @param {Child} text
 * @returns {HTMLElement}
 */
export function link(address, text) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return h("span", { title: oneLine(address) }, text);
  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noreferrer noopener" }, text);
}

// What every kind of question has: a frame, buttons, and fields that survive a reload.

import { button, h } from "../lib/dom.js";
import { saveText } from "../lib/storage.js";

/** @import { Child } from "../lib/dom.js" */
/** @typedef {(response: object) => Promise<void>} Reply */
/**
 * @typedef {object} Card
 * @property {Child} title
 * @property {Child} body
 * @property {Child} actions
 * @property {Child} [note]
 * @property {(data: FormData) => unknown} [submit]
 */

/**
 * Makes the button that refuses, with a field for the reason. Enter in that field refuses too.
 * @param {Reply} reply
 * @param {{ label: string, hint: string, told: string }} words What the model is told comes before the reason.
 * @returns {HTMLElement}
 */
export function refusal(reply, { label, hint, told }) {
  const reason = h("input", { name: "reason", placeholder: hint, "aria-label": hint, autocomplete: "off", enterkeyhint: "send" });
  const refuse = () => reply({ behavior: "deny", message: reason.value.trim() ? `${told} They said: ${reason.value.trim()}` : told });
  reason.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    refuse();
  });
  return h("div", { class: "refusal" }, reason, button(label, refuse));
}

/**
 * Fills a form with what was in it before a reload, and saves each change.
 * @param {HTMLFormElement} form
 * @param {string} key
 */
export function keepFields(form, key) {
  const inputs = [...form.querySelectorAll("input:enabled, select")].filter((input) => input instanceof HTMLInputElement || input instanceof HTMLSelectElement);
  /** @type {(string | boolean)[]} */
  const saved = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  saved.slice(0, inputs.length).forEach((value, i) => Object.assign(inputs[i], typeof value === "boolean" ? { checked: value } : { value }));
  form.addEventListener("input", () => {
    const values = inputs.map((input) => (input instanceof HTMLInputElement && ["radio", "checkbox"].includes(input.type) ? input.checked : input.value));
    saveText(sessionStorage, key, JSON.stringify(values));
  });
}

// Brief news, for the eye and for a screen reader.

import { button, find, h } from "./dom.js";

/** Something that the user asked for could not be done. One that nobody catches becomes a toast. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [code] The protocol's, or "offline".
   */
  constructor(message, code = "failed") {
    super(message);
    this.code = code;
  }
}

/**
 * Ignores a failure of work that the user did not ask for, and that is done again later.
 * @param {unknown} error
 */
export function overlook(error) {
  if (!(error instanceof Failure)) throw error;
}

/**
 * @param {string} text
 * @param {{ isError?: boolean, action?: { label: string, run: () => unknown } }} [options]
 */
export function toast(text, { isError = false, action } = {}) {
  const toasts = find("#toasts", HTMLElement);
  const note = h("div", { class: isError ? "toast error" : "toast" }, h("span", {}, text));
  if (action) note.append(button(action.label, () => (note.remove(), action.run())));
  toasts.replaceChildren(note);
  toasts.togglePopover(false); // To open it again puts it above any dialog.
  toasts.togglePopover(true);
  setTimeout(() => note.remove(), isError || action ? 10_000 : 3500);
}

/** @param {string} text */
export function announce(text) {
  find("#announcer", HTMLElement).replaceChildren(h("p", {}, text));
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    throw new Failure("The browser would not copy it. Select the text instead.");
  }
  toast("Copied");
}

// Modal dialogs. The browser holds the focus inside one, closes it on Escape, and gives the focus back.

import { arrowKeys, button, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { Failure } from "./toast.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{ label: string, detail?: string, isCurrent?: boolean, run: () => unknown }} Item */

/**
 * @param {HTMLDialogElement} dialog
 * @returns {HTMLDialogElement}
 */
function present(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("pointerdown", (event) => {
    if (event.target !== dialog) return; // Its children cover all but the backdrop.
    event.preventDefault();
    dialog.close();
  });
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** A dialog with a title, whose body may have to be fetched. */
export class Sheet {
  body = h("div", { class: "sheet-body", tabindex: -1, autofocus: true });

  /**
   * @param {string} title
   * @param {"narrow" | "wide"} [width]
   */
  constructor(title, width = "narrow") {
    const close = button(icon("close"), () => this.dialog.close(), { class: "quiet square", "aria-label": "Close" });
    this.dialog = present(h("dialog", { class: `sheet ${width}`, "aria-label": title }, h("header", {}, h("h2", {}, title), close), this.body));
  }

  /** @param {() => Child | Promise<Child>} content */
  async show(content) {
    await load(this.body, content);
    (this.body.querySelector("input") ?? this.body).focus();
  }
}

/**
 * Fills an element with content that is on its way, or with why it did not come.
 * @param {HTMLElement} element
 * @param {() => Child | Promise<Child>} content
 */
export async function load(element, content) {
  fill(element, h("p", { class: "faint loading" }, "Loading…"));
  try {
    fill(element, await content());
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    fill(element, h("p", { class: "failure", role: "alert" }, error.message));
  }
}

/**
 * Opens a list of choices beside its button, or at the foot of a phone. A string among them is a heading.
 * @param {HTMLElement} anchor
 * @param {string} label
 * @param {(Item | string)[]} items
 */
export function menu(anchor, label, items) {
  /** @type {(item: Item | string) => HTMLElement} */
  const draw = (item) =>
    typeof item === "string"
      ? h("h3", {}, item)
      : button([h("span", {}, item.label, item.detail && h("small", {}, item.detail)), item.isCurrent && icon("check")], () => (dialog.close(), item.run()), {
          "aria-current": item.isCurrent && "true",
          autofocus: item.isCurrent,
        });
  const dialog = h("dialog", { class: "menu", "aria-label": label }, h("div", {}, items.map(draw)));
  const { top, bottom, left, right } = anchor.getBoundingClientRect();
  const opensUp = top > innerHeight / 2;
  dialog.style.setProperty(opensUp ? "--bottom" : "--top", `${opensUp ? innerHeight - top + 6 : bottom + 6}px`);
  dialog.style.setProperty("--room", `${(opensUp ? top : innerHeight - bottom) - 18}px`);
  if (left + 340 < innerWidth) dialog.style.setProperty("--left", `${left}px`);
  else dialog.style.setProperty("--right", `${innerWidth - right}px`);
  arrowKeys(present(dialog), "button");
}

/**
 * Asks for one line, and stays open if that is refused.
 * @param {{ title: string, label: string, value?: string, verb: string }} words
 * @param {(text: string) => Promise<unknown>} accept
 */
export function askLine({ title, label, value, verb }, accept) {
  const sheet = new Sheet(title);
  const input = h("input", { value, required: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    await accept(input.value.trim());
    sheet.dialog.close();
  };
  fill(sheet.body, h("form", { onsubmit }, h("label", { class: "field" }, label, input), h("div", { class: "actions end" }, h("button", { class: "primary" }, verb))));
  input.focus();
  input.select();
}

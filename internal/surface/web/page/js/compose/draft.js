// The prompt that is being written. Each session has its own, which outlasts the tab.

import { imageTypes, thumbnail } from "../feed/blocks.js";
import { button, fill, find, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { saveAttachments, savedAttachments, saveText } from "../lib/storage.js";
import { Failure } from "../lib/toast.js";
import { changed } from "../state.js";

/** @import { Attachment } from "../protocol.js" */

/** In base64, and with the text, that still fits in one frame. */
const maxAttachedBytes = 20 << 20;

/** @type {(session: string) => string} */
const keyOf = (session) => `rein.draft.${session}`;

/**
 * @param {File} file
 * @returns {Promise<Attachment>}
 */
function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ type: imageTypes.includes(file.type) ? "image" : "document", source: { type: "base64", media_type: file.type, data: String(reader.result).split(",")[1] } });
    reader.onerror = () => reject(new Failure(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

class Draft {
  field = find("#prompt", HTMLTextAreaElement);
  /** @type {Attachment[]} */
  attachments = [];
  #key = "";

  constructor() {
    this.field.addEventListener("input", () => this.#saveText());
    addEventListener("resize", () => this.#fit());
  }

  /** @returns {boolean} */
  get isEmpty() {
    return this.field.value.trim() === "" && this.attachments.length === 0;
  }

  /** @param {string} session Empty for a new one. */
  async open(session) {
    const key = keyOf(session);
    if (key === this.#key) return;
    this.#key = key;
    this.write(localStorage.getItem(key) ?? "");
    this.#show([]);
    const saved = await savedAttachments(key);
    if (key === this.#key && saved.length > 0) this.#show([...saved, ...this.attachments]);
  }

  /** @param {string} session Takes over what is written, before any draft of its own. */
  moveTo(session) {
    const [text, attachments] = [this.field.value, this.attachments];
    this.clear();
    this.#key = keyOf(session);
    this.write(localStorage.getItem(this.#key) ?? "");
    this.restore(text, attachments);
  }

  /** @param {string} text */
  write(text) {
    this.field.value = text;
    this.#saveText();
  }

  /**
   * Puts a prompt back, before whatever has been written since.
   * @param {string} text
   * @param {Attachment[]} [attachments]
   */
  restore(text, attachments = []) {
    this.write([text, this.field.value].filter(Boolean).join("\n\n"));
    this.#keep([...attachments, ...this.attachments]);
  }

  clear() {
    this.write("");
    this.#keep([]);
  }

  /** @param {File[]} files */
  async attach(files) {
    for (const file of files) {
      const used = this.attachments.reduce((sum, { source }) => sum + source.data.length * 0.75, 0);
      if (![...imageTypes, "application/pdf"].includes(file.type)) throw new Failure(`${file.name} is not a PNG, JPEG, GIF, WebP or PDF. Paste its text, or name a file of the project with @.`);
      if (file.size === 0) throw new Failure(`${file.name} is empty.`);
      if (used + file.size > maxAttachedBytes) throw new Failure(`${file.name} does not fit: a prompt may have ${maxAttachedBytes >> 20} MiB of attachments.`);
      const attachment = await encoded(file);
      this.#keep([...this.attachments, attachment]);
    }
  }

  #saveText() {
    saveText(localStorage, this.#key, this.field.value);
    this.#fit();
    changed();
  }

  #fit() {
    this.field.style.height = "auto";
    this.field.style.height = `${this.field.scrollHeight}px`;
  }

  /** @param {Attachment[]} attachments */
  #keep(attachments) {
    if (attachments.length + this.attachments.length > 0) saveAttachments(this.#key, attachments);
    this.#show(attachments);
  }

  /** @param {Attachment[]} attachments */
  #show(attachments) {
    this.attachments = attachments;
    /** @type {(attachment: Attachment, i: number) => HTMLElement} */
    const item = (attachment, i) =>
      h("li", {}, thumbnail(attachment), button(icon("close"), () => this.#keep(attachments.toSpliced(i, 1)), { class: "square small", "aria-label": "Remove the attachment" }));
    fill(find("#attachments", HTMLElement), attachments.map(item));
    changed();
  }
}

export const draft = new Draft();

// The blocks that a message is made of.

import { Sheet } from "../lib/dialog.js";
import { button, h } from "../lib/dom.js";

/** @import { Attachment, Block } from "../protocol.js" */

export const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @type {(content: string | Block[] | undefined) => Block[]} */
export const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

/** Leaves out what rein has added for the model. @type {(blocks: Block[]) => string} */
export const textOf = (blocks) => blocks.flatMap((block) => (block.type === "text" && !block.text.startsWith("<system-reminder>") ? block.text : [])).join("\n");

/** @type {(blocks: Block[]) => Attachment[]} */
export const attachmentsOf = (blocks) => blocks.flatMap((block) => (block.type === "image" || block.type === "document" ? [block] : []));

/**
 * Shows an image that came with its message, and only names anything else.
 * @param {Attachment} attachment
 * @returns {HTMLElement}
 */
export function thumbnail({ type, source }) {
  if (!source?.data || !imageTypes.includes(source.media_type)) return h("span", { class: "thumbnail document" }, type === "image" ? "Image" : "PDF");
  const picture = () => h("img", { src: `data:${source.media_type};base64,${source.data}`, alt: "An attached image" });
  return button(picture(), () => new Sheet("Image", "wide").show(picture), { class: "thumbnail" });
}

// The rows of a conversation, but for calls.

import { button, fold, h } from "../lib/dom.js";
import { count, dollars, dotted, duration, tokens } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { copyButton, oneLine, output, plain } from "../lib/text.js";
import { previewRewind } from "../panels/rewind.js";
import { attachmentsOf, blocksOf, textOf, thumbnail } from "./blocks.js";
import { fileRow } from "./diff.js";
import { Markdown, markdown } from "./markdown.js";

/** @import { Chat, Receipt, Result } from "../protocol.js" */

const paintEveryMs = 40;
const receiptRows = 12;

/** Text or thinking of the model's, which may still be arriving. */
export class Words {
  #view = new Markdown();
  #text = "";
  #timer = 0;

  /** @param {"text" | "thinking"} kind */
  constructor(kind) {
    this.kind = kind;
    this.element =
      kind === "text"
        ? h("div", { class: "row reply" }, this.#view.element)
        : h("details", { class: "row aside thinking", open: true }, h("summary", {}, "Thinking"), h("div", { class: "body" }, this.#view.element));
  }

  /** @param {string} text */
  append(text) {
    this.#text += text;
    this.#timer ||= setTimeout(() => this.#paint(), paintEveryMs + this.#text.length / 200);
  }

  /** @param {string} [text] The whole of it, unless it was cut short. */
  finish(text = this.#text) {
    this.#text = text;
    this.#paint();
    this.element.hidden = text.trim() === "";
    if (this.element instanceof HTMLDetailsElement) this.element.open = false;
    else if (text.length > 280) this.element.append(copyButton(text, "Copy as Markdown"));
  }

  #paint() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#view.set(this.#text);
  }
}

/** @type {(text: string, kind?: "notice" | "failure") => HTMLElement} */
export const noticeRow = (text, kind = "notice") => h("p", { class: `row ${kind}` }, plain(text));

/** @type {(before?: number, after?: number) => HTMLElement} */
export const boundaryRow = (before, after) =>
  h("p", { class: "row boundary" }, dotted("Summarised", Boolean(before && after) && `${tokens(before ?? 0)} → ${tokens(after ?? 0)} tokens`));

/**
 * Shows a prompt, or something that rein has said in the user's place.
 * @param {Chat} message
 * @param {string} session Empty in a subagent's conversation, which cannot be rewound.
 * @returns {HTMLElement | undefined}
 */
export function userRow(message, session) {
  const blocks = blocksOf(message.message.content);
  const [text, attachments] = [textOf(blocks), attachmentsOf(blocks)];
  const printed = /^<local-command-stdout>(.*)<\/local-command-stdout>$/s.exec(text);
  if (printed) return noticeRow(printed[1]);
  if (!text && attachments.length === 0) return undefined;
  if (message.isSynthetic && text.includes("<task-notification>")) return undefined; // The task has its own notice.
  if (message.isSynthetic || !session) return fold("row aside", oneLine(text.replace(/<\/?[\w-]+>/g, " ")), () => markdown(text));
  const label = "Rewind to before this prompt";
  const rewind = button(icon("undo"), () => previewRewind(session, message.uuid), { class: "quiet square small", "aria-label": label, title: label });
  return h(
    "div",
    { class: "row prompt" },
    !text.startsWith("/") && rewind,
    h("div", { class: "bubble" }, h("span", { class: "unseen" }, "You: "), attachments.length > 0 && h("div", { class: "thumbnails" }, attachments.map(thumbnail)), text && h("p", { dir: "auto" }, plain(text))),
  );
}

/**
 * Shows how a turn has ended.
 * @param {Result} result
 * @param {string} session
 * @returns {HTMLElement[]}
 */
export function resultRows({ errors, result, num_turns, is_error, terminal_reason, receipt, duration_ms }, session) {
  const rows = [];
  if (terminal_reason?.startsWith("aborted")) rows.push(noticeRow("Interrupted."));
  else if (errors) rows.push(noticeRow(errors.join("\n"), "failure"));
  else if (num_turns === 0 && result && !is_error) rows.push(h("div", { class: "row printed" }, output(result)));
  if (receipt?.files?.length) rows.push(receiptRow(receipt, duration_ms, session));
  return rows;
}

/**
 * Shows rein's own account of what a turn has changed, and of what ran after that.
 * @param {Receipt} receipt
 * @param {number} ms
 * @param {string} session
 * @returns {HTMLElement}
 */
function receiptRow({ prompt_id, files, commands_after_last_change, not_covered = [], cost_usd }, ms, session) {
  const changes = files ?? [];
  const checks = (commands_after_last_change ?? []).slice(-receiptRows).map(({ command, exit_code }) =>
    h("div", { class: "file" }, h("span", { class: "path" }, `$ ${oneLine(command)}`), h("span", { class: `tally ${exit_code === 0 ? "good" : "bad"}` }, exit_code === null ? "no exit" : `exit ${exit_code}`)),
  );
  return h(
    "section",
    { class: "row receipt", "aria-label": "Receipt" },
    h("header", {}, h("b", {}, `${count(changes.length, "file")} changed`), h("span", { class: "faint" }, dotted(duration(ms), dollars(cost_usd))),
      prompt_id && button([icon("undo"), "Undo"], () => previewRewind(session, prompt_id), { class: "quiet small" })),
    changes.slice(0, receiptRows).map(fileRow),
    changes.length > receiptRows && fold("file", `${changes.length - receiptRows} more`, () => changes.slice(receiptRows).map(fileRow)),
    checks.length > 0 ? checks : h("p", { class: "faint" }, "No command ran after the last change."),
    not_covered.map((what) => h("p", { class: "warn" }, "A rewind would not take back: ", plain(what))),
  );
}

// One tool call: a line that opens to its input and its result.

import { load } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { command, fields, oneLine, output, plain } from "../lib/text.js";
import { shortPath } from "../state.js";
import { attachmentsOf, blocksOf, textOf, thumbnail } from "./blocks.js";
import { diff, tallyOf } from "./diff.js";
import { markdown } from "./markdown.js";

/** @import { Chat, Input, ToolResult, ToolUse } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */
/** @typedef {"running" | "asking" | "done" | "failed" | "refused" | "stopped"} Standing */

/** The fields that say best what a call is about, the best first. */
const subjects = ["command", "pattern", "file_path", "notebook_path", "filePath", "url", "query", "skill", "subject", "description", "name", "to", "path", "task_id"];
/** A diff of up to so many lines is open from the start. */
const shortDiff = 24;
const tailLines = 6;

/**
 * @param {Input} input
 * @returns {string}
 */
function subjectOf(input) {
  if (Array.isArray(input.todos)) return `${input.todos.filter((todo) => todo?.status === "completed").length} of ${input.todos.length} done`;
  const subject = subjects.map((name) => input[name]).find((value) => typeof value === "string");
  return oneLine(shortPath(subject ?? ""));
}

/** @type {(name: string) => string} */
export const toolName = (name) => oneLine(name.replace(/^mcp__(.+?)__/, "$1: "));

export class Call {
  #summary = h("summary");
  #body = h("div", { class: "body" });
  #details = h("details", { ontoggle: () => this.#drawBody() }, this.#summary, this.#body);
  #glimpse = h("div", { class: "glimpse" });
  element = h("div", { class: "row call" }, this.#details, this.#glimpse);

  /** @type {Standing} */
  standing = "running";
  /** Whether a subagent or a job that it has started is still at work. */
  hasTask = false;
  /** The conversation of its subagent. @type {HTMLElement | undefined} */
  #inner;
  /** @type {{ block: ToolResult, message: Chat } | undefined} */
  #result;
  #tail = "";
  #use;
  #fetchAgent;

  /**
   * @param {ToolUse} use
   * @param {(id: string) => Promise<HTMLElement>} fetchAgent Gets the conversation of a subagent that has ended.
   */
  constructor(use, fetchAgent) {
    this.#use = use;
    this.#fetchAgent = fetchAgent;
    this.#draw();
  }

  /** @param {ToolUse} use The call with all of its input. */
  describe(use) {
    this.#use = use;
    this.#draw();
  }

  /** @param {Standing} standing It holds only while there is no result. */
  mark(standing) {
    if (!this.#result && this.standing !== "refused") this.standing = standing;
    this.#draw();
  }

  /** @param {string} tail */
  showTail(tail) {
    this.#tail = tail;
    this.#draw();
  }

  /** @param {HTMLElement} conversation */
  nest(conversation) {
    this.#inner = conversation;
    this.#drawBody();
  }

  /**
   * @param {ToolResult} block
   * @param {Chat} message
   */
  finish(block, message) {
    this.#result = { block, message };
    if (this.standing !== "refused") this.standing = block.is_error ? "failed" : "done";
    if (message.diff && message.diff.split("\n").length <= shortDiff) this.#details.open = true;
    this.#draw();
  }

  #draw() {
    const { name, input } = this.#use;
    const standing = this.hasTask && this.standing === "done" ? "running" : this.standing;
    const changes = this.#result?.message.diff;
    const word = { running: "running", asking: "waits for you", done: "done", failed: "failed", refused: "refused", stopped: "no result" }[standing];
    this.element.dataset.standing = standing;
    fill(
      this.#summary,
      h("span", { class: `dot ${standing}` }),
      h("b", {}, toolName(name === "Agent" && typeof input?.subagent_type === "string" ? `Agent ${input.subagent_type}` : name)),
      h("span", { class: "subject" }, subjectOf(input ?? {})),
      changes && tallyOf(changes),
      h("span", { class: standing === "done" || standing === "running" ? "unseen" : "word" }, word),
    );
    fill(this.#glimpse, this.#glimpsed());
    this.#drawBody();
  }

  /** @returns {Child} What is shown even while the call is closed. */
  #glimpsed() {
    if (!this.#result) return this.#tail && output(this.#tail.trimEnd().split("\n").slice(-tailLines).join("\n"));
    if (this.#result.block.is_error) return output(this.#resultText().split("\n").slice(0, 3).join("\n").slice(0, 400));
    const answers = Object.entries(this.#result.message.tool_use_result?.answers ?? {});
    return answers.map(([question, answer]) => h("p", {}, plain(question), " ", h("b", {}, plain(String(answer)))));
  }

  /** @returns {string} */
  #resultText() {
    return textOf(blocksOf(this.#result?.block.content)).replace(/<\/?tool_use_error>/g, "");
  }

  #drawBody() {
    if (!this.#details.open) return;
    const { block, message } = this.#result ?? {};
    const { agentId, plan } = message?.tool_use_result ?? {};
    if (!this.#inner && typeof agentId === "string") load((this.#inner = h("div")), () => this.#fetchAgent(agentId));
    const text = this.#result ? this.#resultText() : this.#tail;
    if (message?.diff) fill(this.#body, diff(message.diff));
    else if (typeof plan === "string") fill(this.#body, markdown(plan));
    else if (this.#inner && !block?.is_error) fill(this.#body, this.#inner);
    else fill(this.#body, this.#inner ?? this.#input(), text && output(text), attachmentsOf(blocksOf(block?.content)).map(thumbnail));
  }

  /** @returns {Child} */
  #input() {
    const { name, input = {} } = this.#use;
    return isShell(name) && typeof input.command === "string" ? command(input.command) : fields(Object.entries(input));
  }
}

/**
 * Reports whether a tool is one of those that run a command.
 * @param {string | undefined} name
 */
export function isShell(name) {
  return name === "Bash" || name === "PowerShell";
}

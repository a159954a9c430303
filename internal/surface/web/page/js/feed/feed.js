// Turns the messages of a conversation into rows. A message touches only its own, however many there are.

import { h } from "../lib/dom.js";
import { oneLine } from "../lib/text.js";
import { http } from "../net/http.js";
import { blocksOf, textOf } from "./blocks.js";
import { Call } from "./call.js";
import { appendRows } from "./groups.js";
import { Words, boundaryRow, noticeRow, resultRows, userRow } from "./rows.js";

/** @import { Block, Chat, History, Message, StreamEvent, System, ToolResult, ToolUse } from "../protocol.js" */

export class Feed {
  element = h("div", { class: "feed" });

  /** Where new rows go. @type {ParentNode} */
  #end = this.element;
  /** The rows of each message, by its type and uuid. @type {Map<string, HTMLElement[]>} */
  #rows = new Map();
  /** The block that is arriving. @type {Words | undefined} */
  #open;
  /** Results whose calls are on an earlier page. @type {Map<string, [ToolResult, Chat]>} */
  #orphans = new Map();
  /** The conversations of subagents, by the id of their call. @type {Map<string, Feed>} */
  #inner = new Map();
  /** Its own calls that have no result yet. @type {Set<Call>} */
  #unfinished = new Set();
  /** The call that each open question is about. @type {Map<string, string>} */
  #asked = new Map();
  #session;
  #calls;
  #isInner;

  /**
   * @param {string} session
   * @param {Map<string, Call>} [calls] For a subagent, those of the whole session.
   */
  constructor(session, calls) {
    this.#session = session;
    this.#calls = calls ?? new Map();
    this.#isInner = calls !== undefined;
  }

  /** @param {Message} message */
  add(message) {
    switch (message.type) {
      case "user":
      case "assistant":
        return (message.parent_tool_use_id && !this.#isInner ? this.#innerOf(message.parent_tool_use_id) : this).#chat(message);
      case "stream_event":
        return this.#stream(message.event);
      case "system":
        return this.#system(message);
      case "result":
        this.#settle();
        return this.#put(message, resultRows(message, this.#session));
      case "control_request":
        if (message.request.subtype !== "can_use_tool") return;
        this.#asked.set(message.request_id, message.request.tool_use_id);
        return this.#calls.get(message.request.tool_use_id)?.mark("asking");
      case "control_cancel_request":
        return this.#calls.get(this.#asked.get(message.request_id) ?? "")?.mark("running");
    }
  }

  /** @param {Message[]} messages They come before all that is shown. */
  prepend(messages) {
    const [page, open, unfinished] = [document.createDocumentFragment(), this.#open, this.#unfinished];
    [this.#end, this.#open, this.#unfinished] = [page, undefined, new Set()];
    for (const message of messages) this.add(message);
    this.#settle();
    [this.#end, this.#open, this.#unfinished] = [this.element, open, unfinished];
    this.element.prepend(page);
  }

  /**
   * @param {{ type: string, uuid: string }} message
   * @param {(HTMLElement | undefined)[]} made
   */
  #put({ type, uuid }, made) {
    const rows = made.filter((row) => row !== undefined);
    const old = this.#rows.get(type + uuid) ?? [];
    const added = rows.filter((row) => !row.parentNode);
    if (old[0]) old[0].before(...added);
    else appendRows(this.#end, ...added);
    for (const row of old) if (!rows.includes(row)) row.remove();
    if (rows.length > 0) this.#rows.set(type + uuid, rows);
  }

  /** @param {Chat} message */
  #chat(message) {
    const blocks = blocksOf(message.message.content);
    const results = blocks.filter((block) => block.type === "tool_result");
    if (message.error) this.#put(message, [noticeRow(textOf(blocks), "failure")]);
    else if (message.type === "assistant") this.#put(message, blocks.map((block) => this.#said(block)));
    else if (results.length === 0) this.#put(message, [userRow(message, this.#isInner ? "" : this.#session)]);
    for (const result of results) this.#finish(result, message);
  }

  /**
   * @param {Block} block
   * @returns {HTMLElement | undefined}
   */
  #said(block) {
    if (block.type === "tool_use") return this.#call(block).element;
    if (block.type !== "text" && block.type !== "thinking") return undefined;
    const words = this.#open?.kind === block.type ? this.#open : new Words(block.type);
    if (words === this.#open) this.#open = undefined;
    words.finish(block.type === "text" ? block.text : block.thinking);
    return words.element;
  }

  /**
   * @param {ToolUse} use
   * @returns {Call}
   */
  #call(use) {
    let call = this.#calls.get(use.id);
    if (call) {
      call.describe(use);
      return call;
    }
    this.#calls.set(use.id, (call = new Call(use, (id) => this.#fetchAgent(id))));
    this.#unfinished.add(call);
    const orphan = this.#orphans.get(use.id);
    if (orphan) this.#finish(...orphan);
    return call;
  }

  /**
   * @param {ToolResult} result
   * @param {Chat} message
   */
  #finish(result, message) {
    const call = this.#calls.get(result.tool_use_id);
    if (!call) return void this.#orphans.set(result.tool_use_id, [result, message]);
    call.finish(result, message);
    this.#unfinished.delete(call);
    this.#orphans.delete(result.tool_use_id);
  }

  /** @param {StreamEvent} event */
  #stream(event) {
    if (event.type === "content_block_delta") return this.#open?.append(event.delta.text ?? event.delta.thinking ?? "");
    if (event.type !== "content_block_start") return;
    const block = event.content_block;
    this.#closeBlock();
    if (block.type === "tool_use") appendRows(this.#end, this.#call(block).element);
    else if (block.type === "text" || block.type === "thinking") appendRows(this.#end, (this.#open = new Words(block.type)).element);
  }

  #closeBlock() {
    this.#open?.finish();
    this.#open = undefined;
  }

  /** Ends whatever a turn has left open. */
  #settle() {
    this.#closeBlock();
    for (const call of this.#unfinished) call.mark("stopped");
    this.#unfinished.clear();
  }

  /** @param {System} message */
  #system(message) {
    switch (message.subtype) {
      case "init": // The turn before may have been cut off with the server.
        return this.#settle();
      case "notice":
      case "context_shaped":
        return this.#put(message, [noticeRow(message.message)]);
      case "compact_boundary":
        return this.#put(message, [boundaryRow(message.compact_metadata?.pre_tokens, message.compact_metadata?.post_tokens)]);
      case "call_output":
        return this.#calls.get(message.tool_use_id)?.showTail(message.tail);
      case "permission_denied":
        return this.#calls.get(message.tool_use_id)?.mark("refused");
      case "reply_withdrawn":
        return this.#withdraw(message.uuids);
      case "task_started":
      case "task_notification":
        return this.#task(message);
    }
  }

  /** @param {string[]} uuids */
  #withdraw(uuids) {
    this.#open?.element.remove();
    for (const call of this.#unfinished) call.element.remove();
    for (const uuid of uuids) this.#put({ type: "assistant", uuid }, []);
    this.#settle();
  }

  /** @param {System & { subtype: "task_started" | "task_notification" }} message */
  #task(message) {
    const call = this.#calls.get(message.tool_use_id);
    if (message.subtype === "task_notification") {
      const inner = this.#inner.get(message.tool_use_id || message.task_id);
      if (inner) inner.#settle();
      if (call?.standing === "done") this.#put(message, [noticeRow(`In the background, ${message.status}: ${oneLine(message.summary)}`)]);
    }
    if (!call) return;
    call.hasTask = message.subtype === "task_started";
    call.mark("running");
  }

  /**
   * @param {string} id The call that started a subagent or, if a skill or a hook did, the subagent.
   * @returns {Feed}
   */
  #innerOf(id) {
    let inner = this.#inner.get(id);
    if (inner) return inner;
    this.#inner.set(id, (inner = new Feed(this.#session, this.#calls)));
    const call = this.#calls.get(id) ?? this.#call({ type: "tool_use", id, name: "Agent" });
    if (!call.element.parentNode) appendRows(this.#end, call.element);
    call.nest(inner.element);
    return inner;
  }

  /**
   * @param {string} id
   * @returns {Promise<HTMLElement>}
   */
  async #fetchAgent(id) {
    /** @type {History} */
    const { messages, more } = await http("GET", `sessions/${this.#session}/history?limit=1000&agent=${encodeURIComponent(id)}`);
    const inner = new Feed(this.#session, new Map());
    inner.prepend(messages);
    if (more) inner.element.prepend(noticeRow("Only the last 1,000 messages are shown."));
    return inner.element;
  }
}

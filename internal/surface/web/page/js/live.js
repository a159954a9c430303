// The session that the page watches: its conversation, and all that is still open in it.

import { Feed } from "./feed/feed.js";
import { announce, overlook, toast } from "./lib/toast.js";
import { http } from "./net/http.js";
import { request, send } from "./net/socket.js";
import { changed, state } from "./state.js";

/** @import { Command, History, Message, Numbered, Question, Queued, Reset, Status, System } from "./protocol.js" */

const statusDelayMs = 200;

export class Live {
  /** @type {Map<string, Question>} */
  questions = new Map();
  /** @type {Map<string, Queued>} */
  queued = new Map();
  /** The names of subagents, by id. @type {Map<string, string>} */
  agents = new Map();
  /** @type {Status | undefined} */
  status;
  /** What the turn is doing, if that is anything unusual. */
  phase = "";
  /** Whether the last turn has ended, though subagents may still work. */
  isBetweenTurns = false;
  hasEarlier = false;
  /** It is empty until the conversation has come. */
  epoch = "";

  #seq = 0;
  #oldest = "";
  #isStatusDue = false;
  /** The questions that this page has answered. @type {Set<string>} */
  #answered = new Set();
  /** @type {Command[] | undefined} */
  #commands;

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.feed = new Feed(id);
  }

  /** Starts to watch, or goes on from the last event. */
  async watch() {
    await send({ type: "watch", session: this.id, ...(this.epoch && { epoch: this.epoch, seq: this.#seq }) });
    this.refresh();
  }

  /** @param {Reset | Numbered} frame */
  receive(frame) {
    if (frame.type === "reset") {
      this.#reset(frame);
    } else if (this.epoch && frame.seq > this.#seq) {
      this.#seq = frame.seq;
      this.#hear(frame.message);
      this.#report(frame.message);
    }
  }

  /** @param {Reset} frame */
  #reset({ epoch, seq, messages, more }) {
    [this.epoch, this.#seq, this.phase, this.isBetweenTurns] = [epoch, seq, "", false];
    this.feed = new Feed(this.id);
    this.questions.clear();
    this.queued.clear();
    this.#noteStart(messages, more);
    for (const message of messages) this.#hear(message);
    changed();
  }

  /**
   * @param {Message[]} messages
   * @param {boolean} more
   */
  #noteStart([first], more) {
    this.#oldest = first && "uuid" in first ? first.uuid : "";
    this.hasEarlier = more && this.#oldest !== "";
  }

  /** @returns {Promise<() => void>} A function that adds the page before the oldest message, when the caller is ready. */
  async fetchEarlier() {
    const { feed } = this;
    /** @type {History} */
    const { messages, more } = await http("GET", `sessions/${this.id}/history?before=${this.#oldest}`);
    return () => {
      if (feed !== this.feed) return;
      feed.prepend(messages);
      this.#noteStart(messages, more);
      changed();
    };
  }

  /** @param {Message} message */
  #hear(message) {
    this.feed.add(message);
    switch (message.type) {
      case "stream_event":
        return;
      case "control_request":
        this.questions.set(message.request_id, message);
        break;
      case "control_cancel_request":
        this.questions.delete(message.request_id);
        break;
      case "prompt_queued":
        this.queued.set(message.uuid, message);
        break;
      case "command_lifecycle":
        if (message.state !== "queued") this.queued.delete(message.command_uuid);
        break;
      case "user":
        this.queued.delete(message.uuid);
        this.refresh(); // A call may have changed the task list.
        break;
      case "result":
        [this.phase, this.isBetweenTurns] = ["", true];
        this.#commands = undefined; // The turn may have written a skill.
        this.refresh();
        break;
      case "system":
        this.#hearSystem(message);
    }
    changed();
  }

  /** @param {System} message */
  #hearSystem(message) {
    if (message.subtype === "init") {
      this.isBetweenTurns = false;
    } else if (message.subtype === "status") {
      this.phase = message.status === "compacting" ? "Summarising the conversation" : "";
    } else if (message.subtype === "api_retry" && !message.agent_id) {
      this.phase = `Trying again, ${message.attempt} of ${message.max_retries}: ${message.message}`;
    } else if (message.subtype === "task_started" && message.subagent_type) {
      this.agents.set(message.task_id, `${message.subagent_type}: ${message.description}`);
    }
    if (message.subtype.includes("task")) this.refresh();
  }

  /**
   * Tells the user of what has just happened, which a replay of the past must not.
   * @param {Message} message
   */
  #report(message) {
    if (message.type === "control_cancel_request" && message.answered_by && !this.#answered.has(message.request_id)) {
      toast(`${{ allow: "Allowed", deny: "Refused" }[message.behavior ?? ""] ?? "Answered"} on ${message.answered_by}`);
    } else if (message.type === "result") {
      announce(message.result || message.errors?.join(" ") || "The turn has ended.");
    }
  }

  /** Asks soon for the tasks and the agents. Only to look at a session must not load it, which would lock a terminal out. */
  refresh() {
    if (this.#isStatusDue) return;
    this.#isStatusDue = true;
    setTimeout(() => {
      this.#isStatusDue = false;
      if (state.live === this && state.sessions.get(this.id)?.loaded) this.fetchStatus({ if_loaded: true }).catch(overlook);
    }, statusDelayMs);
  }

  /**
   * @param {{ if_loaded: boolean }} [condition]
   * @returns {Promise<Status>}
   */
  async fetchStatus(condition) {
    const status = (this.status = await request(this.id, "get_status", condition));
    for (const agent of status.agents ?? []) this.agents.set(agent.task_id, `${agent.type}: ${agent.description}`);
    changed();
    return status;
  }

  /** @returns {Promise<Command[]>} */
  async commands() {
    return (this.#commands ??= (await request(this.id, "initialize")).commands);
  }

  /**
   * @param {string} id
   * @param {object} response
   */
  async answer(id, response) {
    this.#answered.add(id);
    try {
      await send({ type: "send", session: this.id, message: { type: "control_response", response: { subtype: "success", request_id: id, response } } });
    } catch (error) {
      this.#answered.delete(id);
      throw error;
    }
  }
}

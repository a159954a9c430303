// The task list, and the subagents and commands that are at work.

import { Sheet } from "../lib/dialog.js";
import { button, find, h, sync } from "../lib/dom.js";
import { count, dollars, dotted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { oneLine, output } from "../lib/text.js";
import { request } from "../net/socket.js";
import { isBusy, onChange, shown, state } from "../state.js";

/** @import { Agent, Status } from "../protocol.js" */

export function startActivity() {
  onChange(paint);
}

function paint() {
  /** @type {Partial<Status>} */
  const status = (shown()?.loaded && state.live?.status) || {};
  const [tasks, agents] = [status.tasks ?? [], status.agents ?? []];
  const jobs = (status.jobs ?? []).filter((job) => !agents.some((agent) => agent.task_id === job.task_id));
  const done = tasks.filter((task) => task.status === "completed").length;
  const hasTasks = done < tasks.length || (tasks.length > 0 && isBusy());
  find("#activity", HTMLElement).hidden = !hasTasks && agents.length + jobs.length === 0;

  const counts = dotted(hasTasks && `${done} of ${count(tasks.length, "task")}`, agents.length > 0 && count(agents.length, "agent"), jobs.length > 0 && count(jobs.length, "job"));
  const now = tasks.find((task) => task.status === "in_progress")?.subject ?? agents[0]?.description ?? jobs[0]?.description ?? "";
  sync(find("#activity > summary", HTMLElement), [[counts, now]], () => h("span", {}, h("b", {}, counts), h("span", { class: "subject" }, oneLine(now))));
  sync(find("#activity > div", HTMLElement), [...(hasTasks ? tasks : []), ...agents, ...jobs], (item) => ("subject" in item ? taskRow(item) : "step" in item ? agentRow(/** @type {Agent} */ (item)) : jobRow(item)));
}

/**
 * @param {{ subject: string, status: string }} task
 * @returns {HTMLElement}
 */
function taskRow({ subject, status }) {
  const mark = status === "completed" ? icon("check") : h("span", { class: status === "in_progress" ? "dot running" : "dot stopped" });
  return h("div", { class: `task ${status}` }, h("span", { class: "mark" }, mark), h("span", {}, oneLine(subject)), h("span", { class: "unseen" }, status.replace("_", " ")));
}

/**
 * @param {Agent} agent
 * @returns {HTMLElement}
 */
function agentRow({ task_id, type, description, step, calls, cost_usd }) {
  return workRow(task_id, `${type}: ${description}`, dotted(dollars(cost_usd), count(calls, "call"), step));
}

/**
 * @param {{ task_id: string, description: string }} job
 * @returns {HTMLElement}
 */
function jobRow({ task_id, description }) {
  const read = async () => output((await request(state.live?.id ?? "", "get_task_output", { task_id })).output || "It has printed nothing yet.");
  return workRow(task_id, description, "", button("Output", () => new Sheet(oneLine(description), "wide").show(read), { class: "quiet small" }));
}

/**
 * @param {string} id
 * @param {string} name
 * @param {string} detail
 * @param {HTMLElement} [action]
 * @returns {HTMLElement}
 */
function workRow(id, name, detail, action) {
  const { live } = state;
  const stop = () => live && request(live.id, "stop_task", { task_id: id }).finally(() => live.refresh());
  return h(
    "div",
    { class: "work" },
    h("span", { class: "mark" }, h("span", { class: "dot running" })),
    h("span", { class: "subject" }, oneLine(name), detail && h("small", {}, oneLine(detail))),
    action,
    button("Stop", stop, { class: "small", "data-key": id, "aria-label": `Stop ${oneLine(name)}` }),
  );
}

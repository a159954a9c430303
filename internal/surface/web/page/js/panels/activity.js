// The task list, the subagents and commands that are at work, and what is scheduled.

import { post } from "../compose/outbox.js";
import { Sheet } from "../lib/dialog.js";
import { button, find, h, sync } from "../lib/dom.js";
import { count, dollars, dotted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { oneLine, output } from "../lib/text.js";
import { request } from "../net/socket.js";
import { isBusy, onChange, shown, state } from "../state.js";

/** @import { Agent, Schedule, Status } from "../protocol.js" */
/** @typedef {{ subject: string, status: string }} Task */
/** @typedef {{ kind: "agent" | "job" | "schedule" | "proactive", id: string, name: string, detail: string }} Work */

export function startActivity() {
  onChange(paint);
}

/** @type {(agent: Agent) => Work} */
const agentWork = ({ task_id, type, description, step, calls, cost_usd }) => ({
  kind: "agent",
  id: task_id,
  name: `${type}: ${description}`,
  detail: dotted(dollars(cost_usd), count(calls, "call"), step),
});

/**
 * @param {Schedule} schedule
 * @param {string} pause
 * @returns {Work}
 */
function scheduleWork({ id, prompt, when, next }, pause) {
  const due = Date.parse(next) > 0 && `next at ${new Date(next).toLocaleString([], { dateStyle: "short", timeStyle: "short" })}`;
  return { kind: "schedule", id, name: prompt, detail: dotted(when, pause || due) };
}

/**
 * @param {Status} status
 * @returns {Work[]}
 */
function workOf({ agents, jobs, schedules, proactive, paused }) {
  const pause = paused && `paused: ${paused}`;
  const commands = (jobs ?? []).filter((job) => !agents?.some((agent) => agent.task_id === job.task_id));
  return [
    ...(agents ?? []).map(agentWork),
    ...commands.map((job) => /** @type {Work} */ ({ kind: "job", id: job.task_id, name: job.description, detail: "" })),
    ...schedules.map((schedule) => scheduleWork(schedule, pause)),
    ...(proactive ? [/** @type {Work} */ ({ kind: "proactive", id: "proactive", name: "Proactive mode", detail: pause })] : []),
  ];
}

function paint() {
  const status = shown()?.loaded ? state.live?.status : undefined;
  const [all, work] = [status?.tasks ?? [], status ? workOf(status) : []];
  const done = all.filter((task) => task.status === "completed").length;
  const tasks = done < all.length || isBusy() ? all : [];
  find("#activity", HTMLElement).hidden = tasks.length + work.length === 0;

  const kinds = [...Map.groupBy(work, ({ kind }) => kind)].map(([kind, { length }]) => (kind === "proactive" ? kind : count(length, kind)));
  const counts = dotted(tasks.length > 0 && `${done} of ${count(tasks.length, "task")}`, ...kinds);
  const now = tasks.find((task) => task.status === "in_progress")?.subject ?? work[0]?.name ?? "";
  sync(find("#activity > summary", HTMLElement), [[counts, now]], () => h("span", {}, h("b", {}, counts), h("span", { class: "subject" }, oneLine(now))));
  sync(find("#activity > div", HTMLElement), [...tasks, ...work], (item) => ("subject" in item ? taskRow(item) : workRow(item)));
}

/**
 * @param {Task} task
 * @returns {HTMLElement}
 */
function taskRow({ subject, status }) {
  const mark = status === "completed" ? icon("check") : h("span", { class: status === "in_progress" ? "dot running" : "dot stopped" });
  return h("div", { class: `task ${status}` }, h("span", { class: "mark" }, mark), h("span", {}, oneLine(subject)), h("span", { class: "unseen" }, status.replace("_", " ")));
}

/**
 * @param {Work} work
 * @returns {HTMLElement}
 */
function workRow(work) {
  const { kind, id, name, detail } = work;
  const read = async () => output((await request(state.live?.id ?? "", "get_task_output", { task_id: id })).output || "It has printed nothing yet.");
  return h(
    "div",
    { class: "work" },
    h("span", { class: "mark" }, h("span", { class: kind === "agent" || kind === "job" ? "dot running" : "dot stopped" })),
    h("span", { class: "subject" }, oneLine(name), detail && h("small", {}, oneLine(detail))),
    kind === "job" && button("Output", () => new Sheet(oneLine(name), "wide").show(read), { class: "quiet small" }),
    button("Stop", () => stop(work), { class: "small", "data-key": id, "aria-label": `Stop ${oneLine(name)}` }),
  );
}

/** @param {Work} work */
async function stop({ kind, id }) {
  const { live } = state;
  if (!live) return;
  if (kind === "schedule") post(live.id, `/loop stop ${id}`, [], "next");
  else if (kind === "proactive") post(live.id, "/proactive off", [], "next");
  else await request(live.id, "stop_task", { task_id: id }).finally(() => live.refresh());
}

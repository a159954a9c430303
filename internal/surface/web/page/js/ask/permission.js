// May this call run, and may this plan be carried out?

import { isShell, toolName } from "../feed/call.js";
import { diff } from "../feed/diff.js";
import { markdown } from "../feed/markdown.js";
import { button, h } from "../lib/dom.js";
import { command, exact, fields } from "../lib/text.js";
import { shortPath, shown } from "../state.js";
import { refusal } from "./card.js";

/** @import { Permission } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Card, Reply } from "./card.js" */

/**
 * @param {Permission} question
 * @returns {Child}
 */
function title({ tool_name, input, description = "", diff: changes }) {
  if (isShell(tool_name) && input?.dangerouslyDisableSandbox) return "Run this command outside the sandbox?";
  if (isShell(tool_name) && input?.command) return "Run this command?";
  if (tool_name === "SandboxNetworkAccess") return ["Let the command reach ", h("code", {}, exact(description)), "?"];
  if (changes || tool_name === "Read") return [`${tool_name} `, h("code", {}, exact(shortPath(description))), "?"];
  return `Use ${toolName(tool_name)}?`;
}

/**
 * Shows the whole of what would happen.
 * @param {Permission} question
 * @returns {Child}
 */
function effect({ tool_name, input, description = "", diff: changes }) {
  const entries = Object.entries(input ?? {});
  if (changes && !/^\\ (?!No newline)/m.test(changes)) return diff(changes);
  if (changes) return h("div", {}, diff(changes), fields(entries)); // The diff was cut.
  if (!isShell(tool_name) || typeof input?.command !== "string") return fields(entries) || command(description);
  return h("div", {}, command(input.command), fields(entries.filter(([name]) => !["command", "description", "dangerouslyDisableSandbox"].includes(name))));
}

/**
 * @param {Permission} question
 * @param {Reply} reply
 * @returns {Card}
 */
export function permissionCard(question, reply) {
  const updates = question.permission_suggestions ?? [];
  const rules = updates.flatMap((update) => update.rules).map(({ toolName, ruleContent }) => (ruleContent ? `${toolName}(${ruleContent})` : toolName));
  /** @type {(...destinations: string[]) => () => Promise<void>} */
  const keep = (...destinations) => () =>
    reply({ behavior: "allow", updatedPermissions: destinations.flatMap((destination) => updates.map((update) => ({ ...update, destination }))) });
  return {
    title: title(question),
    body: [h("div", {}, effect(question)), question.decision_reason && h("p", { class: "faint" }, "Asked because ", exact(question.decision_reason.replaceAll(`${shown()?.folder}/`, "")), ".")],
    actions: [
      button("Allow once", () => reply({ behavior: "allow" }), { class: "primary" }),
      rules.length > 0 && button("For this session", keep("session"), { "aria-label": "Allow for this session" }),
      rules.length > 0 && button("Always", keep("session", "localSettings"), { "aria-label": "Always allow in this project" }),
      refusal(reply, { label: "Refuse", hint: "What to do instead?", told: "The user refused this call." }),
    ],
    note: rules.length > 0 && ["“For this session” and “Always” add the rule ", h("code", {}, exact(rules.join(", ")))],
  };
}

/**
 * @param {Permission} question
 * @param {Reply} reply
 * @param {string[]} modes Those that the session may be in.
 * @returns {Card}
 */
export function planCard({ input }, reply, modes) {
  /** @type {(mode: string) => () => Promise<void>} */
  const approve = (mode) => () => reply({ behavior: "allow", updatedPermissions: [{ type: "setMode", mode, destination: "session" }] });
  return {
    title: "Carry out this plan?",
    body: markdown(String(input?.plan || "*The model has written no plan.*")),
    actions: [
      button("Yes, ask before edits", approve("default"), { class: "primary" }),
      button("Yes, accept edits", approve("acceptEdits")),
      modes.includes("auto") && button("Yes, in auto mode", approve("auto")),
      modes.includes("bypassPermissions") && button("Yes, without asking", approve("bypassPermissions")),
      refusal(reply, { label: "Keep planning", hint: "What should change?", told: "The user has not approved the plan, so go on planning." }),
    ],
  };
}

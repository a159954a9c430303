// Pictures of what fills the context, and of where the money went.

import { load, Sheet } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, dollars, dotted, percent, tokens } from "../lib/format.js";
import { oneLine } from "../lib/text.js";
import { http } from "../net/http.js";
import { request } from "../net/socket.js";
import { shortPath } from "../state.js";

/** @import { Context, Cost, Spend } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */
/** @typedef {{ name: string, amount: number }} Part */

const colours = 8;
const maxBars = 6;
const maxColumns = 80;

/** @type {(parts: Part[]) => number} */
const sum = (parts) => parts.reduce((total, { amount }) => total + amount, 0);

/** @param {string} session */
export function showUsage(session) {
  const [context, cost] = [h("div"), h("div")];
  load(context, async () => contextPicture(await request(session, "get_context_usage")));
  load(cost, async () => costPicture(await http("GET", `sessions/${session}/cost`)));
  return new Sheet("Context and cost", "wide").show(() => h("div", { class: "usage" }, h("section", {}, h("h3", {}, "Context"), context), h("section", {}, h("h3", {}, "Cost"), cost)));
}

/**
 * @param {string} className
 * @param {number} share From 0 to 1.
 * @param {string} [title]
 * @returns {HTMLElement}
 */
function shape(className, share, title) {
  const element = h("span", { class: className, title });
  element.style.setProperty("--share", `${Math.min(100 * share || 0, 100)}%`);
  return element;
}

/**
 * Draws tokens as the parts of one bar, with a legend.
 * @param {string} heading
 * @param {Part[]} all
 * @returns {HTMLElement}
 */
function stack(heading, all) {
  const whole = sum(all);
  const parts = all.filter(({ amount }) => amount > 0).map((part, i) => ({ ...part, colour: `colour-${i % colours}` }));
  const legend = parts.map(({ name, amount, colour }) =>
    h("tr", {}, h("th", { scope: "row" }, h("span", { class: `swatch ${colour}` }), name), h("td", {}, tokens(amount)), h("td", { class: "faint" }, percent(amount, whole))),
  );
  const bar = h("div", { class: "stack", "aria-hidden": "true" }, parts.map(({ name, amount, colour }) => shape(colour, amount / whole, name)));
  return h("div", {}, h("h4", {}, heading), bar, h("table", { class: "legend" }, h("tbody", {}, legend)));
}

/**
 * Ranks parts, and draws a bar for each of the largest.
 * @param {string} heading
 * @param {Part[]} parts
 * @param {(amount: number) => string} worded
 * @returns {HTMLElement | false}
 */
function ranking(heading, parts, worded) {
  const ranked = parts.toSorted((a, b) => b.amount - a.amount);
  const rest = ranked.length > maxBars ? ranked.splice(maxBars - 1) : [];
  if (rest.length > 0) ranked.push({ name: `${rest.length} more`, amount: sum(rest) });
  const most = Math.max(...ranked.map(({ amount }) => amount));
  const bars = ranked.map(({ name, amount }) => h("li", {}, h("span", { class: "subject", title: oneLine(name) }, oneLine(name)), h("span", {}, worded(amount)), shape("bar", amount / most)));
  return parts.length > 0 && h("div", {}, h("h4", {}, heading), h("ul", { class: "ranking" }, bars));
}

/**
 * @param {Context} context
 * @returns {Child}
 */
function contextPicture({ categories, totalTokens, maxTokens, autoCompactThreshold, isAutoCompactEnabled, memoryFiles, mcpTools }) {
  const parts = categories.filter(({ kind }) => kind === "used").map(({ name, tokens }) => ({ name, amount: tokens }));
  const servers = [...Map.groupBy(mcpTools, (tool) => tool.serverName)].map(([name, tools]) => ({ name, amount: tools.reduce((total, tool) => total + tool.tokens, 0) }));
  const compacts = isAutoCompactEnabled && autoCompactThreshold > 0;
  return [
    h("p", { class: "figure" }, h("b", {}, tokens(totalTokens)), dotted(` of ${tokens(maxTokens)} tokens`, compacts && `summarised at ${tokens(autoCompactThreshold)}`)),
    h("div", { class: "gauge" }, shape("bar", totalTokens / maxTokens), compacts && shape("marker", autoCompactThreshold / maxTokens)),
    stack("What fills it", parts),
    ranking("Instruction files", memoryFiles.map(({ path, tokens }) => ({ name: shortPath(path), amount: tokens })), tokens),
    ranking("Tools of MCP servers", servers, tokens),
  ];
}

/**
 * @param {Cost} cost
 * @returns {Child}
 */
function costPicture({ total, by_model, by_turn, by_agent, unpriced }) {
  if (total.replies === 0) return h("p", { class: "faint" }, "Nothing has been spent yet.");
  /** @type {(rows: Spend[] | null) => Part[]} */
  const parts = (rows) => (rows ?? []).map(({ key, label, cost_usd }) => ({ name: key === "main" ? "The session itself" : label || key, amount: cost_usd }));
  const kinds = [
    { name: "Read from the cache", amount: total.cache_read_input_tokens },
    { name: "Written to the cache", amount: total.cache_creation_input_tokens },
    { name: "Other input", amount: total.input_tokens },
    { name: "Output", amount: total.output_tokens },
  ];
  const [turns, agents] = [parts(by_turn), parts(by_agent)];
  return [
    h("p", { class: "figure" }, h("b", {}, dollars(total.cost_usd)), ` for ${tokens(sum(kinds))} tokens in ${count(turns.length, "turn")}`),
    turns.length > maxBars && timeline(turns.slice(-maxColumns)),
    ranking("By prompt", turns, dollars),
    agents.length > 1 && ranking("By agent", agents, dollars),
    ranking("By model", parts(by_model), dollars),
    stack("Tokens", kinds),
    Boolean(unpriced?.length) && h("p", { class: "warn" }, `No price is known for ${unpriced?.join(", ")}, which counts as free.`),
  ];
}

/**
 * @param {Part[]} turns
 * @returns {HTMLElement}
 */
function timeline(turns) {
  const most = Math.max(...turns.map(({ amount }) => amount));
  const columns = turns.map(({ name, amount }) => shape("", amount / most, `${dollars(amount)}: ${oneLine(name)}`));
  return h("div", {}, h("h4", {}, `The last ${turns.length} turns`), h("div", { class: "timeline", role: "img", "aria-label": `The dearest cost ${dollars(most)}` }, columns));
}

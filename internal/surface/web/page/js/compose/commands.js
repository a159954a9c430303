// The menu of slash commands, and the few that the page carries out itself.

import { fill, find, h } from "../lib/dom.js";
import { oneLine } from "../lib/text.js";
import { overlook } from "../lib/toast.js";
import { go, needSession } from "../navigation.js";
import { chooseRewind } from "../panels/rewind.js";
import { focusSearch } from "../panels/sidebar.js";
import { showUsage } from "../panels/usage.js";
import { draft } from "./draft.js";
import { chooseModel } from "./settings.js";

/** @import { Command } from "../protocol.js" */

/** These are the page's only without arguments. @type {(Command & { run: () => unknown })[]} */
const own = [
  { name: "clear", description: "Start a new session", run: () => go("") },
  { name: "resume", description: "Search the sessions", run: focusSearch },
  { name: "rewind", description: "Take back a prompt and all since", run: async () => chooseRewind((await needSession()).id) },
  { name: "model", description: "Choose the model and its effort", run: chooseModel },
  { name: "context", description: "See what fills the context", run: async () => showUsage((await needSession()).id) },
  { name: "cost", description: "See where the money went", run: async () => showUsage((await needSession()).id) },
];

const list = find("#commands", HTMLElement);
/** @type {Command[]} */
let offered = [];
let selected = 0;

/**
 * @param {string} text
 * @returns {(() => unknown) | undefined} What the page does for this prompt, if it is not for the session.
 */
export function ownCommand(text) {
  const name = ["/new", "/reset"].includes(text) ? "/clear" : text;
  return own.find((command) => `/${command.name}` === name)?.run;
}

/** @returns {string | undefined} */
function typedName() {
  return /^\/([\w:.-]*)$/.exec(draft.field.value)?.[1].toLowerCase();
}

/** Opens, narrows or closes the menu to fit the draft. */
export async function offerCommands() {
  if (typedName() === undefined) return closeCommands();
  const theirs = (await needSession().then((live) => live.commands()).catch(overlook)) ?? [];
  const typed = typedName();
  if (typed === undefined || document.activeElement !== draft.field) return;
  /** @type {(command: Command) => number} */
  const rank = ({ name }) => (name === typed ? 0 : name.startsWith(typed) ? 1 : 2);
  const all = [...own, ...theirs.filter(({ name }) => !ownCommand(`/${name}`))];
  show(all.filter(({ name }) => name.toLowerCase().includes(typed)).sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)), 0);
}

export function closeCommands() {
  show([], 0);
}

/**
 * @param {Command[]} commands
 * @param {number} index
 */
function show(commands, index) {
  [offered, selected, list.hidden] = [commands, index, commands.length === 0];
  /** @type {(command: Command, i: number) => HTMLElement} */
  const option = (command, i) =>
    h("div", { id: `command-${i}`, role: "option", "aria-selected": String(i === index), onmousedown: (event) => event.preventDefault(), onclick: () => complete(command) },
      h("b", {}, `/${oneLine(command.name)}`, command.argumentHint && h("span", { class: "faint" }, ` ${oneLine(command.argumentHint)}`)),
      h("span", { class: "subject" }, oneLine(command.description)));
  fill(list, commands.map(option));
  if (list.hidden) return draft.field.removeAttribute("aria-activedescendant");
  draft.field.setAttribute("aria-activedescendant", `command-${index}`);
  list.children[index].scrollIntoView({ block: "nearest" });
}

/** @param {Command} command */
function complete({ name }) {
  draft.write(`/${name} `);
  closeCommands();
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the menu has used the key. After Enter, a command that needs no argument is left to be sent.
 */
export function commandKey({ key, shiftKey }) {
  if (list.hidden || shiftKey) return false;
  const command = offered[selected];
  if (key === "ArrowDown" || key === "ArrowUp") show(offered, (selected + (key === "ArrowDown" ? 1 : offered.length - 1)) % offered.length);
  else if (key === "Escape") closeCommands();
  else if (key === "Tab" || key === "Enter") complete(command);
  else return false;
  return key !== "Enter" || /^[^[]/.test(command.argumentHint ?? "");
}

// Where prompts are written and sent, and turns interrupted.

import { followEnd } from "../feed/scroller.js";
import { find, isTouch } from "../lib/dom.js";
import { Failure } from "../lib/toast.js";
import { needSession } from "../navigation.js";
import { http } from "../net/http.js";
import { request } from "../net/socket.js";
import { isBusy, onChange, shown, state } from "../state.js";
import { closeCommands, commandKey, offerCommands, ownCommand } from "./commands.js";
import { draft } from "./draft.js";
import { post } from "./outbox.js";
import { startSettings } from "./settings.js";

/** @import { Prompt } from "../protocol.js" */

const maxTextBytes = 4 << 20;

const { field } = draft;
const stop = find("#stop", HTMLButtonElement);

export function startComposer() {
  find("#composer", HTMLFormElement).addEventListener("submit", (event) => (event.preventDefault(), submit("next")));
  field.addEventListener("keydown", onKey);
  field.addEventListener("input", offerCommands);
  field.addEventListener("blur", closeCommands);
  stop.addEventListener("click", interrupt);
  addEventListener("hashchange", focus);
  acceptFiles();
  startSettings();
  onChange(paint);
  focus();
}

function focus() {
  if (!isTouch()) field.focus();
}

function acceptFiles() {
  const picker = find("#files", HTMLInputElement);
  find("#attach", HTMLButtonElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => draft.attach([...(picker.files ?? [])]).finally(() => (picker.value = "")));
  /** @type {(event: Event, data: DataTransfer | null) => void} */
  const take = (event, data) => {
    if (!data?.files.length) return;
    event.preventDefault();
    draft.attach([...data.files]);
  };
  // A spreadsheet puts a picture of its cells beside their text.
  field.addEventListener("paste", (event) => event.clipboardData?.types.includes("text/plain") || take(event, event.clipboardData));
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.isComposing || event.keyCode === 229) return; // Safari ends a composition before it reports the key.
  if (commandKey(event)) return event.preventDefault();
  if (event.key === "Enter" && !event.shiftKey && (!isTouch() || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    submit(event.altKey ? "later" : "next");
  } else if (event.key === "Escape" && isBusy()) {
    interrupt();
  } else if (event.key === "ArrowUp" && !event.altKey && field.value === "") {
    recall();
  }
}

/** @param {"next" | "later"} priority */
async function submit(priority) {
  closeCommands();
  const run = ownCommand(field.value.trim());
  if (run) {
    draft.write("");
    return void (await run());
  }
  if (draft.isEmpty) return;
  if (new Blob([field.value]).size > maxTextBytes) throw new Failure(`The prompt has over ${maxTextBytes >> 20} MiB of text. Save it to a file, and name that.`);
  const live = await needSession();
  if (draft.isEmpty) return; // It was sent twice while the session was being made.
  post(live.id, field.value.trim(), draft.attachments, priority);
  draft.clear();
  followEnd();
}

async function interrupt() {
  if (state.live) await request(state.live.id, "interrupt");
}

/** Puts the last prompt into an empty field. */
async function recall() {
  const { live } = state;
  if (!live) return;
  /** @type {{ prompts: Prompt[] }} */
  const { prompts } = await http("GET", `sessions/${live.id}/prompts`);
  if (state.live === live && field.value === "") draft.write(prompts.at(-1)?.text ?? "");
}

function paint() {
  if (!isBusy() && document.activeElement === stop) focus();
  stop.hidden = !isBusy();
  find("#send", HTMLButtonElement).disabled = draft.isEmpty;
  field.placeholder = isBusy() ? "Add to the running turn…" : shown()?.title ? "Reply, or type / for commands" : "Describe a task, or type / for commands";
}

// The keys that work anywhere on the page, and the list of all.

import { focusQuestion } from "../ask/tray.js";
import { Sheet } from "../lib/dialog.js";
import { find, h } from "../lib/dom.js";
import { go } from "../navigation.js";
import { state } from "../state.js";
import { focusSearch, stepSession } from "./sidebar.js";
import { showUsage } from "./usage.js";

const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** Mod is Command on Apple's systems, and else Ctrl. One without run is the composer's. @type {{ keys: string, does: string, run?: () => unknown }[]} */
const shortcuts = [
  { keys: "Enter", does: "Send, or add to the running turn" },
  { keys: "Alt Enter", does: "Queue for a turn of its own" },
  { keys: "Shift Enter", does: "New line" },
  { keys: "Esc", does: "Interrupt" },
  { keys: "↑", does: "Bring back the last prompt" },
  { keys: "Mod I", does: "Go to the prompt", run: () => find("#prompt", HTMLElement).focus() },
  { keys: "Mod J", does: "Go to the open question", run: focusQuestion },
  { keys: "Mod K", does: "Search the sessions", run: focusSearch },
  { keys: "Mod Shift O", does: "New session", run: () => go("") },
  { keys: "Alt ↑", does: "Previous session", run: () => stepSession(-1) },
  { keys: "Alt ↓", does: "Next session", run: () => stepSession(1) },
  { keys: "Mod .", does: "Context and cost", run: () => state.live && showUsage(state.live.id) },
  { keys: "Mod /", does: "This list", run: showShortcuts },
];

export function startShortcuts() {
  find("#keys", HTMLButtonElement).addEventListener("click", showShortcuts);
  addEventListener("keydown", (event) => {
    const key = { ArrowUp: "↑", ArrowDown: "↓" }[event.key] ?? event.key?.toUpperCase();
    // Some layouts need Shift for a slash or a full stop.
    const pressed = [(isApple ? event.metaKey : event.ctrlKey) && "Mod", event.altKey && "Alt", event.shiftKey && !/^[./]$/.test(key) && "Shift", key].filter(Boolean).join(" ");
    const run = shortcuts.find(({ keys }) => keys === pressed)?.run;
    if (!run || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    run();
  });
}

function showShortcuts() {
  /** @type {(key: string) => HTMLElement} */
  const cap = (key) => h("kbd", {}, { Mod: isApple ? "⌘" : "Ctrl", Alt: isApple ? "⌥" : "Alt" }[key] ?? key);
  const rows = shortcuts.map(({ keys, does }) => h("tr", {}, h("th", { scope: "row" }, does), h("td", {}, keys.split(" ").map(cap))));
  return new Sheet("Shortcuts").show(() => h("table", { class: "legend" }, h("tbody", {}, rows)));
}

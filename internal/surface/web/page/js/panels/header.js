// The title of the session and of the tab, the session's own actions, and the folder of a new one.

import { askLine, menu } from "../lib/dialog.js";
import { find, h, sync } from "../lib/dom.js";
import { baseName, dollars, dotted, percent } from "../lib/format.js";
import { oneLine } from "../lib/text.js";
import { copy } from "../lib/toast.js";
import { go } from "../navigation.js";
import { http } from "../net/http.js";
import { request } from "../net/socket.js";
import { changed, isBusy, onChange, remember, shown, state } from "../state.js";
import { chooseRewind, redo } from "./rewind.js";
import { showUsage } from "./usage.js";

const usage = find("#usage", HTMLButtonElement);
const more = find("#more", HTMLButtonElement);
const place = find("#place", HTMLButtonElement);

export function startHeader() {
  usage.addEventListener("click", () => state.live && showUsage(state.live.id));
  more.addEventListener("click", showActions);
  place.addEventListener("click", chooseFolder);
  onChange(paint);
}

function showActions() {
  const session = shown();
  if (!session) return;
  const { id, title, loaded } = session;
  const rename = () => askLine({ title: "Rename the session", label: "Name", value: oneLine(title), verb: "Rename" }, (name) => request(id, "rename_session", { title: name }));
  const close = async () => remember(await http("POST", `sessions/${id}/close`));
  menu(more, "Session actions", [
    { label: "Rename…", run: rename },
    { label: "Rewind…", detail: "Take back a prompt and all since", run: () => chooseRewind(id) },
    { label: "Redo", detail: "Take back the last rewind", run: () => redo(id) },
    ...(isBusy() ? [{ label: "Move commands to the background", run: () => request(id, "background_tasks") }] : []),
    { label: "Copy the command to resume it", run: () => copy(`rein --resume ${id}`) },
    ...(loaded ? [{ label: "Close", detail: "Stop its work, and let a terminal resume it", run: close }] : []),
  ]);
}

function chooseFolder() {
  const current = shown()?.folder ?? state.folder;
  /** @param {string} folder */
  const use = (folder) => {
    state.folder = folder;
    if (folder !== current) go("");
    changed();
  };
  menu(place, "Folder", (state.server?.folders ?? []).map((folder) => ({ label: baseName(folder), detail: folder, isCurrent: folder === current, run: () => use(folder) })));
}

function paint() {
  const session = shown();
  const title = oneLine(session?.title ?? "");
  const folder = session?.folder ?? state.folder;
  const questions = [...state.sessions.values()].reduce((sum, { questions }) => sum + questions, 0);
  document.title = (questions > 0 ? `(${questions}) ` : "") + dotted(title.slice(0, 60), "rein");
  find("#drawer", HTMLElement).classList.toggle("badged", questions > (session?.questions ?? 0));
  find("#title", HTMLElement).textContent = title || (session || !state.live ? "New session" : "");
  Object.assign(find("#folder", HTMLElement), { textContent: baseName(folder), title: folder });
  find("#place span", HTMLElement).textContent = baseName(folder);
  place.hidden = !folder;
  usage.hidden = more.hidden = !session;

  const { context_tokens: used = 0, window = 0, cost_usd = 0 } = session ?? {};
  sync(usage, [[used, window, cost_usd]], () => {
    const ring = h("span", { class: used > 0.8 * window ? "ring full" : "ring" });
    ring.style.setProperty("--share", `${(100 * used) / (window || 1)}%`);
    return h("span", {}, h("span", { class: "unseen" }, "Context and cost: "), ring, dotted(window > 0 && percent(used, window), dollars(cost_usd)));
  });
}

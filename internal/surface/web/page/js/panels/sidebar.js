// The list of sessions and its search. On a phone it is a drawer.

import { arrowKeys, button, find, h, sync } from "../lib/dom.js";
import { ago, baseName, dollars, dotted } from "../lib/format.js";
import { oneLine } from "../lib/text.js";
import { http } from "../net/http.js";
import { changed, onChange, state } from "../state.js";
import { showDevices } from "./devices.js";

/** @import { Session } from "../protocol.js" */

const pageSize = 50;
const typingPauseMs = 200;
/** @type {Record<Session["state"], { dot: string, word: string } | undefined>} */
const standings = {
  idle: undefined,
  running: { dot: "running", word: "Working" },
  waiting: { dot: "stopped", word: "Waiting its turn" },
  requires_action: { dot: "asking", word: "Needs you" },
  interrupted: { dot: "failed", word: "Interrupted" },
  elsewhere: { dot: "stopped", word: "Open elsewhere" },
};

const sidebar = find("#sidebar", HTMLElement);
const search = find("#search", HTMLInputElement);
const list = find("#sessions", HTMLElement);
const toggle = find("#drawer", HTMLButtonElement);
const narrow = matchMedia("(max-width: 800px)");

/** What the server has listed so far for a search, or for none. @type {{ query: string, sessions: Session[], more: boolean } | undefined} */
let listed;
let lastAsked = 0;

export function startSidebar() {
  let timer = 0;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(listSessions, typingPauseMs);
  });
  search.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    if (listed?.query !== search.value.trim()) {
      clearTimeout(timer);
      await listSessions();
      paint();
    }
    list.querySelector("a")?.click();
  });
  arrowKeys(sidebar, "#search, #sessions a");
  sidebar.addEventListener("click", (event) => event.target instanceof Element && event.target.closest("a") && setDrawer(false));
  sidebar.addEventListener("keydown", (event) => event.key === "Escape" && setDrawer(false));
  toggle.addEventListener("click", () => setDrawer(true));
  find("#scrim", HTMLElement).addEventListener("click", () => setDrawer(false));
  narrow.addEventListener("change", () => setDrawer(false));
  find("#devices", HTMLButtonElement).addEventListener("click", showDevices);
  // Sessions that were started in a terminal come with no frame.
  addEventListener("focus", () => state.link === "online" && (listed?.sessions.length ?? 0) <= pageSize && listSessions());
  onChange(paint);
}

/** @param {boolean} wanted */
function setDrawer(wanted) {
  const [isOpen, wasOpen] = [wanted && narrow.matches, toggle.ariaExpanded === "true"];
  toggle.ariaExpanded = String(isOpen);
  document.body.classList.toggle("drawer-open", isOpen);
  find("#main", HTMLElement).inert = isOpen;
  if (isOpen) sidebar.focus();
  else if (wasOpen) toggle.focus();
}

export function focusSearch() {
  setDrawer(true);
  search.focus();
  search.select();
}

/** @param {number} step Goes so many places down the list. */
export function stepSession(step) {
  const links = [...list.querySelectorAll("a")];
  links[links.findIndex((link) => link.ariaCurrent) + step]?.click();
}

/** @param {Session[]} [earlier] The pages that are there already. */
export async function listSessions(earlier = []) {
  const [query, asked, known] = [search.value.trim(), ++lastAsked, new Map(state.sessions)];
  /** @type {{ sessions: Session[], more: boolean }} */
  const { sessions, more } = await http("GET", `sessions?${new URLSearchParams({ q: query, limit: String(pageSize), offset: String(earlier.length) })}`);
  if (asked !== lastAsked) return;
  listed = { query, sessions: [...earlier, ...sessions], more };
  // A frame that came meanwhile is newer.
  for (const session of sessions) if (state.sessions.get(session.id) === known.get(session.id)) state.sessions.set(session.id, session);
  changed();
}

/**
 * @param {Session} session
 * @param {string} [excerpt]
 */
function entry({ id, title, folder, modified, cost_usd, state: standing }, excerpt) {
  const where = (state.server?.folders.length ?? 0) > 1 && baseName(folder);
  return { id, title: oneLine(title) || "New session", standing, excerpt, about: dotted(where, ago(modified), cost_usd > 0 && dollars(cost_usd)), isCurrent: id === state.live?.id };
}

/** @returns {(ReturnType<typeof entry> | { heading: string } | { note: string } | "more")[]} */
function items() {
  if (!listed) return [];
  const more = listed.more ? /** @type {const} */ (["more"]) : [];
  if (listed.query) {
    const found = listed.sessions.map((session) => entry(state.sessions.get(session.id) ?? session, session.hits?.[0]?.excerpt));
    return found.length > 0 ? [...found, ...more] : [{ note: `No session mentions “${listed.query}”.` }];
  }
  const all = [...state.sessions.values()].filter(({ id, title, state: standing }) => title || standing !== "idle" || id === state.live?.id);
  if (all.length === 0) return [{ note: "No sessions yet. Those that you start here or in a terminal will be listed." }];
  all.sort((a, b) => Date.parse(b.modified) - Date.parse(a.modified));
  const groups = Object.groupBy(all, ({ state: standing }) => (standing === "idle" || standing === "elsewhere" ? "Recent" : "Active"));
  return [.../** @type {const} */ (["Active", "Recent"]).flatMap((heading) => (groups[heading] ? [{ heading }, ...groups[heading].map((session) => entry(session))] : [])), ...more];
}

function paint() {
  sync(list, items(), (item) => {
    if (item === "more") return button("Show more", () => listSessions(listed?.sessions), { class: "quiet" });
    if ("heading" in item) return h("h2", {}, item.heading);
    if ("note" in item) return h("p", { class: "faint" }, item.note);
    const standing = standings[item.standing];
    return h(
      "a",
      { href: `#${item.id}`, "data-key": item.id, "aria-current": item.isCurrent && "page" },
      h("span", { class: "title" }, item.title),
      item.excerpt && h("span", { class: "excerpt" }, oneLine(item.excerpt)),
      h("small", {}, standing && h("span", { class: `standing ${standing.dot}` }, h("span", { class: `dot ${standing.dot}` }), standing.word), item.about),
    );
  });
}

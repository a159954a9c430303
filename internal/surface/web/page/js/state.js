// What the parts of the page share. Whoever alters it calls changed(), and each part draws itself again.

/** @import { Server, Session } from "./protocol.js" */
/** @import { Live } from "./live.js" */

export const state = {
  /** @type {Server | undefined} */
  server: undefined,
  /** @type {"connecting" | "online" | "offline"} */
  link: "connecting",
  /** @type {Map<string, Session>} */
  sessions: new Map(),
  /** The session that is shown. A new one has none until something needs it. @type {Live | undefined} */
  live: undefined,
  /** Where a new session would work. */
  folder: "",
};

/** @type {(() => void)[]} */
const painters = [];
let isDue = false;

/** @param {() => void} paint */
export function onChange(paint) {
  painters.push(paint);
}

export function changed() {
  if (isDue) return;
  isDue = true;
  // A tab in the background gets no animation frames, and its title must still change.
  setTimeout(() => {
    isDue = false;
    for (const paint of painters) paint();
  }, 8);
}

/** @param {Session} session */
export function remember(session) {
  state.sessions.set(session.id, session);
  changed();
}

/** @returns {Session | undefined} */
export function shown() {
  return state.live && state.sessions.get(state.live.id);
}

/** @returns {boolean} Whether there is a turn to interrupt. */
export function isBusy() {
  if (state.live?.isBetweenTurns && state.live.queued.size === 0) return false;
  return ["running", "waiting", "requires_action"].includes(shown()?.state ?? "");
}

/**
 * Names a path from the session's folder, if it lies there.
 * @param {string} path
 * @returns {string}
 */
export function shortPath(path) {
  const folder = shown()?.folder;
  return folder && path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length)) ? path.slice(folder.length + 1) : path;
}

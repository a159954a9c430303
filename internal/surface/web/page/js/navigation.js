// Which session is shown. The address holds its id after the #, or nothing for a new one.

import { draft } from "./compose/draft.js";
import { Failure, overlook } from "./lib/toast.js";
import { Live } from "./live.js";
import { http } from "./net/http.js";
import { send } from "./net/socket.js";
import { changed, remember, state } from "./state.js";

/** @import { Session } from "./protocol.js" */

/** @param {string} id */
export function go(id) {
  location.hash = id;
}

/** Shows the session that the address names. */
export async function followAddress() {
  const id = /^#([\w-]+)$/.exec(location.hash)?.[1] ?? "";
  draft.open(id);
  if (id === (state.live?.id ?? "")) return;
  if (state.live) send({ type: "unwatch", session: state.live.id }).catch(overlook);
  state.live = id ? new Live(id) : undefined;
  changed();
  await watch();
}

/** Watches the shown session, as must be done on each new socket. */
export async function watch() {
  const { live } = state;
  if (!live || state.link !== "online") return;
  try {
    if (!state.sessions.has(live.id) || live.epoch) remember(await http("GET", `sessions/${live.id}`));
    if (state.live === live) await live.watch();
  } catch (error) {
    if (error instanceof Failure && error.code === "not_found" && state.live === live) {
      draft.moveTo("");
      location.replace("#");
    }
    throw error;
  }
}

/** @type {Promise<Live> | undefined} */
let creation;

/** @returns {Promise<Live>} The shown session, which is made now if it is a new one. */
export async function needSession() {
  return state.live ?? (creation ??= create().finally(() => (creation = undefined)));
}

/** @returns {Promise<Live>} */
async function create() {
  /** @type {Session} */
  const session = await http("POST", "sessions", { folder: state.folder });
  remember(session);
  if (state.live) throw new Failure("Another session was opened meanwhile. The prompt is kept under New session.");
  const live = (state.live = new Live(session.id));
  draft.moveTo(session.id);
  history.replaceState(null, "", `#${session.id}`);
  await live.watch();
  return live;
}

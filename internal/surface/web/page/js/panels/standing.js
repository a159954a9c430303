// Says when nothing can go on as usual: the server is out of reach, or the session is not its to run.

import { button, find, h, sync } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { reconnect, request } from "../net/socket.js";
import { onChange, shown, state } from "../state.js";

export function startStanding() {
  onChange(() => {
    document.body.dataset.link = state.link;
    sync(find("#offline", HTMLElement), state.link === "offline" ? [true] : [], () =>
      h("p", {}, h("span", {}, h("b", {}, "Offline. "), "What you see may be out of date. Reconnecting…"), button("Try now", reconnect, { class: "small" })),
    );
    const session = shown();
    const isHeld = session?.state === "interrupted" || session?.state === "elsewhere";
    sync(find("#standing", HTMLElement), isHeld ? [{ id: session.id, state: session.state, queued: session.queued }] : [], banner);
  });
}

/**
 * @param {{ id: string, state: string, queued: number }} session
 * @returns {HTMLElement}
 */
function banner({ id, state: standing, queued }) {
  if (standing === "elsewhere") return h("p", { class: "banner" }, "Another rein has this session open. You can read it here, and write once that one has left.");
  return h(
    "p",
    { class: "banner" },
    h("span", {}, "The server stopped before this work was done.", queued > 0 && ` It holds ${count(queued, "prompt")}.`),
    button("Go on", () => request(id, "proceed"), { class: "primary small" }),
    button("Leave it", () => request(id, "interrupt", { cancel_queued: true }), { class: "small" }),
  );
}

// Starts the page.

import { startQuestions } from "./ask/tray.js";
import { startComposer } from "./compose/composer.js";
import { flush, startOutbox } from "./compose/outbox.js";
import { startScroller } from "./feed/scroller.js";
import { placeIcons } from "./lib/icons.js";
import { Failure, toast } from "./lib/toast.js";
import { followAddress, watch } from "./navigation.js";
import { signInAgain, token } from "./net/http.js";
import { startPresence, tellPresence } from "./net/presence.js";
import { connect } from "./net/socket.js";
import { startActivity } from "./panels/activity.js";
import { startHeader } from "./panels/header.js";
import { startShortcuts } from "./panels/shortcuts.js";
import { listSessions, startSidebar } from "./panels/sidebar.js";
import { startStanding } from "./panels/standing.js";
import { changed, remember, shown, state } from "./state.js";

/** @import { Frame } from "./protocol.js" */

/** @param {Frame} frame */
function hear(frame) {
  switch (frame.type) {
    case "hello":
      state.server = frame;
      if (!frame.folders.includes(state.folder)) state.folder = frame.folders[0] ?? "";
      tellPresence();
      listSessions();
      watch().finally(flush);
      break;
    case "session":
      if (frame.session.id === state.live?.id && frame.session.loaded && !shown()?.loaded) state.live.refresh();
      remember(frame.session);
      break;
    case "reset":
    case "event":
      if (frame.session === state.live?.id) state.live.receive(frame);
  }
}

function start() {
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Failure)) return;
    event.preventDefault();
    toast(event.reason.message, { isError: true });
  });
  addEventListener("hashchange", followAddress);
  startPresence();
  setInterval(changed, 60_000); // For the times in the list.

  placeIcons();
  for (const part of [startSidebar, startHeader, startScroller, startStanding, startActivity, startOutbox, startQuestions, startComposer, startShortcuts]) part();
  followAddress();
  connect(hear);
  changed();
}

if (token()) start();
else signInAgain();

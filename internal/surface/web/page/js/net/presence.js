// Tells the server whether a person looks at the page. It believes that for ten minutes, so any sign of life repeats it.

import { overlook } from "../lib/toast.js";
import { send } from "./socket.js";

const repeatMs = 60_000;
let toldAt = 0;

export function tellPresence() {
  toldAt = Date.now();
  send({ type: "presence", focused: document.hasFocus() && !document.hidden }).catch(overlook);
}

export function startPresence() {
  for (const event of ["focus", "blur", "visibilitychange"]) addEventListener(event, tellPresence);
  for (const event of ["keydown", "pointermove", "pointerdown", "wheel"]) {
    addEventListener(event, () => Date.now() - toldAt > repeatMs && tellPresence(), { passive: true });
  }
}

// The devices that may use this server: pairing another, and revoking one.

import { Sheet } from "../lib/dialog.js";
import { button, fill, h, sync } from "../lib/dom.js";
import { ago, dotted } from "../lib/format.js";
import { copyButton, oneLine } from "../lib/text.js";
import { overlook, toast } from "../lib/toast.js";
import { http, signInAgain } from "../net/http.js";

/** @import { Device } from "../protocol.js" */

const refreshMs = 3000;

export function showDevices() {
  const sheet = new Sheet("Devices");
  const list = h("ul", { class: "devices" });
  const pairing = h("div", { class: "pairing", "aria-live": "polite" });
  const refresh = async () => {
    /** @type {{ devices: Device[] }} */
    const { devices } = await http("GET", "devices");
    sync(list, devices, (device) => row(device, refresh));
  };
  const timer = setInterval(() => refresh().catch(overlook), refreshMs); // A device that pairs appears by itself.
  sheet.dialog.addEventListener("close", () => clearInterval(timer));
  return sheet.show(async () => {
    await refresh();
    return [
      h("p", { class: "faint" }, "Each of these can read every session, run commands and answer questions."),
      list,
      pairing,
      h("div", { class: "actions end" }, button("Pair another device", () => pair(pairing), { class: "primary" })),
    ];
  });
}

/**
 * @param {Device} device
 * @param {() => Promise<void>} refresh
 * @returns {HTMLElement}
 */
function row({ id, name, paired, connected, current }, refresh) {
  const verb = current ? "Sign out" : "Revoke";
  const revoke = async () => {
    await http("DELETE", `devices/${encodeURIComponent(id)}`);
    if (current) return signInAgain();
    toast(`${oneLine(name)} is revoked.`);
    await refresh();
  };
  // It takes two presses, since the way back may need the server's terminal.
  const action = button(verb, () => (action.classList.contains("danger") ? revoke() : arm(true)), { class: "small", onblur: () => arm(false) });
  /** @param {boolean} isArmed */
  const arm = (isArmed) => void fill(action, isArmed ? `${verb} for good?` : verb).classList.toggle("danger", isArmed);
  return h("li", {}, h("span", { class: connected ? "dot good" : "dot stopped" }),
    h("span", { class: "subject" }, oneLine(name), h("small", {}, dotted(current ? "This device" : connected && "Connected", `paired ${ago(paired)}`))), action);
}

/** @param {HTMLElement} place */
async function pair(place) {
  /** @type {{ code: string, url: string, expires: string }} */
  const { code, url, expires } = await http("POST", "codes");
  const until = new Date(expires).toLocaleTimeString([], { timeStyle: "short" });
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);
  fill(
    place,
    h("p", { class: "pairing-code" }, code),
    h("p", { class: "pairing-link" }, h("code", {}, url), copyButton(url, "Copy the link")),
    h("p", { class: "faint" }, `Open the link on the other device, or type the code into its sign-in page. It works once, until ${until}.`),
    isLocal && h("p", { class: "warn" }, "That address leads to this machine only. A phone needs one that it can reach, with TLS."),
  );
}

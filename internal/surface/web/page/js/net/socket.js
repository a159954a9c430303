// The one WebSocket. It comes back by itself, and matches answers to what was asked.

import { capitalised } from "../lib/format.js";
import { Failure, overlook, toast } from "../lib/toast.js";
import { changed, state } from "../state.js";
import { http, signInAgain, token, unreachable } from "./http.js";

/** @import { Answers, Frame } from "../protocol.js" */

const revoked = 4401;
const pingEveryMs = 20_000;
const pingPatienceMs = 15_000;
const patienceMs = 120_000;
const longestPauseMs = 10_000;

/** @type {WebSocket | undefined} */
let socket;
/** @type {(frame: Frame) => void} */
let hear = () => {};
/** @type {Map<string, { resolve: (answer: any) => void, reject: (error: Failure) => void, isRequest: boolean }>} */
const awaited = new Map();
let lastID = 0;
let failures = 0;
let retry = 0;

/** @param {(frame: Frame) => void} listener Gets the frames that answer nothing. */
export function connect(listener) {
  hear = listener;
  setInterval(check, pingEveryMs);
  addEventListener("online", check);
  addEventListener("offline", check);
  document.addEventListener("visibilitychange", () => document.hidden || check());
  reconnect();
}

/** Opens the socket now, unless there is one. */
export function reconnect() {
  if (socket) return;
  clearTimeout(retry);
  const opened = (socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/socket`, ["rein.v1", `bearer.${token()}`]));
  opened.onmessage = (event) => socket === opened && receive(JSON.parse(event.data));
  opened.onclose = (event) => (event.code === revoked ? signInAgain() : drop(opened));
  setTimeout(() => state.link === "online" || drop(opened), pingPatienceMs);
}

/** A phone that has slept may hold a socket that is dead and does not say so. */
function check() {
  const checked = socket;
  if (!checked) return reconnect();
  // A ping would wait behind a large prompt on a slow line.
  if (state.link === "online" && checked.bufferedAmount === 0) ask(() => ({ type: "ping" }), false, pingPatienceMs).catch(() => drop(checked));
}

/** @param {WebSocket} dead */
function drop(dead) {
  if (socket !== dead) return;
  socket = undefined;
  dead.close();
  // A browser does not say why a handshake failed. A route does, if the token is no longer good.
  if (state.link !== "online") http("GET", "server").catch(overlook);
  state.link = "offline";
  changed();
  for (const { reject } of awaited.values()) reject(unreachable());
  retry = setTimeout(reconnect, Math.min(250 * 2 ** failures++, longestPauseMs));
}

/** @param {Frame} frame */
function receive(frame) {
  switch (frame.type) {
    case "ok":
      if (!awaited.get(frame.id)?.isRequest) awaited.get(frame.id)?.resolve(undefined);
      return;
    case "error":
      if (frame.id) awaited.get(frame.id)?.reject(new Failure(capitalised(frame.error), frame.code));
      else toast(capitalised(frame.error), { isError: true });
      return;
    case "reply": {
      const { subtype, request_id, response, error } = frame.message.response;
      if (subtype === "success") awaited.get(request_id)?.resolve(response);
      else awaited.get(request_id)?.reject(new Failure(error ?? "The request failed."));
      return;
    }
    case "hello":
      failures = 0;
      state.link = "online";
      changed();
  }
  hear(frame);
}

/**
 * @param {(id: string) => object} frame
 * @param {boolean} isRequest Whether a reply ends the wait, rather than the ok.
 * @param {number} limitMs
 * @returns {Promise<any>}
 */
function ask(frame, isRequest, limitMs) {
  if (state.link !== "online") return Promise.reject(unreachable());
  const id = String(++lastID);
  let timer = 0;
  return new Promise((resolve, reject) => {
    awaited.set(id, { resolve, reject, isRequest });
    timer = setTimeout(() => reject(new Failure("The server has not answered. Try again.", "offline")), limitMs);
    socket?.send(JSON.stringify({ id, ...frame(id) }));
  }).finally(() => {
    clearTimeout(timer);
    awaited.delete(id);
  });
}

/**
 * Sends a frame, and waits until the server has taken it.
 * @param {object} frame
 * @returns {Promise<void>}
 */
export function send(frame) {
  return ask(() => frame, false, patienceMs);
}

/**
 * Makes a request of a session, which loads it.
 * @template {keyof Answers} Subtype
 * @param {string} session
 * @param {Subtype} subtype
 * @param {object} [fields]
 * @returns {Promise<Answers[Subtype]>}
 */
export function request(session, subtype, fields) {
  return ask((id) => ({ type: "send", session, message: { type: "control_request", request_id: id, request: { subtype, ...fields } } }), true, patienceMs);
}

// The server's routes.

import { capitalised } from "../lib/format.js";
import { Failure } from "../lib/toast.js";

const tokenKey = "rein.token";
const patienceMs = 30_000;

/** @returns {string} */
export function token() {
  return localStorage.getItem(tokenKey) ?? "";
}

/** Forgets this device's token, and goes to the page that gets another. */
export function signInAgain() {
  localStorage.removeItem(tokenKey);
  location.replace("/signin");
}

/** @returns {Failure} */
export function unreachable() {
  return new Failure("The server cannot be reached. Try again when the page is back online.", "offline");
}

/**
 * @template T
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path What follows /v1/.
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function http(method, path, body) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  const response = await fetch(`/v1/${path}`, { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(patienceMs) }).catch(() => {
    throw unreachable();
  });
  if (response.status === 401) signInAgain();
  const answer = await response.json().catch(() => undefined);
  if (!response.ok || !answer) throw new Failure(capitalised(answer?.error ?? `The server answered with the status ${response.status}.`), answer?.code);
  return answer;
}

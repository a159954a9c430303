// Prompts on their way. One is kept in the browser until the server has it on its disk, and is listed until a turn takes it up.

import { button, find, h, sync } from "../lib/dom.js";
import { count, dotted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { saveAttachments, savedAttachments, saveText } from "../lib/storage.js";
import { oneLine } from "../lib/text.js";
import { Failure, toast } from "../lib/toast.js";
import { request, send } from "../net/socket.js";
import { changed, onChange, state } from "../state.js";
import { draft } from "./draft.js";

/** @import { Attachment } from "../protocol.js" */
/** @typedef {{ uuid: string, session: string, text: string, priority: string, time: number, isHeld?: boolean }} Letter */

const prefix = "rein.outbox.";
/** A prompt that is found unsent after so long may no longer be wanted. */
const freshMs = 60 * 60_000;

/** @type {Map<string, Letter & { attachments: Promise<Attachment[]> }>} */
const unsent = new Map();
/** What went with the prompts that the server has queued, should they be taken back. @type {Map<string, Attachment[]>} */
const attached = new Map();
let isFlushing = false;

export function startOutbox() {
  /** @type {Letter[]} */
  const saved = Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => JSON.parse(localStorage[key]));
  for (const letter of saved.sort((a, b) => a.time - b.time)) {
    unsent.set(letter.uuid, { ...letter, isHeld: letter.isHeld || Date.now() - letter.time > freshMs, attachments: savedAttachments(prefix + letter.uuid) });
  }
  onChange(paint);
}

/**
 * @param {string} session
 * @param {string} text
 * @param {Attachment[]} attachments
 * @param {"next" | "later"} priority
 */
export function post(session, text, attachments, priority) {
  const letter = { uuid: crypto.randomUUID(), session, text, priority, time: Date.now() };
  saveText(localStorage, prefix + letter.uuid, JSON.stringify(letter));
  if (attachments.length > 0) saveAttachments(prefix + letter.uuid, attachments);
  unsent.set(letter.uuid, { ...letter, attachments: Promise.resolve(attachments) });
  changed();
  flush();
}

/** Sends what is unsent, in order. The server knows a prompt that it has had before by its uuid. */
export async function flush() {
  if (isFlushing) return;
  isFlushing = true;
  try {
    for (const letter of unsent.values()) if (!letter.isHeld && state.link === "online") await deliver(letter, await letter.attachments);
  } finally {
    isFlushing = false;
    changed();
  }
}

/**
 * @param {Letter} letter
 * @param {Attachment[]} attachments
 */
async function deliver(letter, attachments) {
  const { uuid, session, text, priority } = letter;
  const content = attachments.length > 0 ? [...attachments, ...(text ? [{ type: "text", text }] : [])] : text;
  try {
    await send({ type: "send", session, message: { type: "user", uuid, priority, message: { role: "user", content } } });
    if (state.live?.queued.has(uuid)) attached.set(uuid, attachments);
    forget(uuid);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.code === "offline") return;
    toast(error.message, { isError: true });
    // It must not go by itself on some later day.
    saveText(localStorage, prefix + uuid, JSON.stringify({ ...Object.assign(letter, { isHeld: true }), attachments: undefined }));
    if (state.live?.id === session) await takeBack(uuid);
  }
}

/** @param {string} uuid */
function forget(uuid) {
  unsent.delete(uuid);
  saveText(localStorage, prefix + uuid, "");
  saveAttachments(prefix + uuid, []);
  changed();
}

/**
 * Moves a prompt that has not started back into the composer.
 * @param {string} uuid
 */
async function takeBack(uuid) {
  const [letter, queued] = [unsent.get(uuid), state.live?.queued.get(uuid)];
  if (queued && state.live) {
    const attachments = attached.get(uuid);
    const { cancelled } = await request(state.live.id, "cancel_async_message", { message_uuid: uuid });
    if (!cancelled) throw new Failure("The turn has taken it up already.");
    draft.restore(queued.text, attachments);
  } else if (letter) {
    draft.restore(letter.text, await letter.attachments);
  }
  forget(uuid);
}

function paint() {
  const { live } = state;
  for (const uuid of attached.keys()) if (!live?.queued.has(uuid)) attached.delete(uuid);
  const queued = [...(live?.queued.values() ?? [])].map(({ uuid, text, attachments }) => ({ uuid, text, word: dotted("Queued", attachments > 0 && count(attachments, "attachment")) }));
  const waiting = [...unsent.values()]
    .filter(({ session, uuid }) => session === live?.id && !live.queued.has(uuid))
    .map(({ uuid, text, isHeld }) => ({ uuid, text, word: isHeld ? "Not sent" : state.link === "online" ? "Sending" : "Goes when back online" }));
  sync(find("#queue", HTMLElement), [...queued, ...waiting], ({ uuid, text, word }) =>
    h("li", {}, h("span", { class: "faint" }, word), h("span", { class: "subject" }, oneLine(text)),
      button(icon("close"), () => takeBack(uuid), { class: "quiet square small", "aria-label": "Take the prompt back", title: "Take the prompt back" })),
  );
}

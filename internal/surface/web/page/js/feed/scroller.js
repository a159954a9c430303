// Shows the conversation. It follows the end until the user scrolls away, and fetches earlier pages at the top.

import { find, h, sync } from "../lib/dom.js";
import { oneLine } from "../lib/text.js";
import { isBusy, onChange, shown, state } from "../state.js";

const scroller = find("#scroller", HTMLElement);
const conversation = find("#conversation", HTMLElement);
const earlier = find("#earlier", HTMLButtonElement);
const latest = find("#latest", HTMLButtonElement);
const progress = find("#progress", HTMLElement);

let follows = true;
let lastTop = 0;

export function startScroller() {
  scroller.addEventListener("scroll", onScroll, { passive: true });
  // What the user opens must stay where it is, though it makes the page longer.
  conversation.addEventListener("click", (event) => event.target instanceof Element && event.target.closest("summary") && setFollows(false));
  latest.addEventListener("click", followEnd);
  earlier.addEventListener("click", showEarlier);
  const sizes = new ResizeObserver(() => (follows ? followEnd() : setFollows(isAtEnd())));
  sizes.observe(scroller);
  sizes.observe(find("#content", HTMLElement));
  onChange(paint);
}

export function followEnd() {
  setFollows(true);
  lastTop = scroller.scrollTop = scroller.scrollHeight - scroller.clientHeight;
}

/** @param {boolean} value */
function setFollows(value) {
  follows = latest.hidden = value;
  scroller.classList.toggle("follows", value);
}

/** @returns {boolean} */
function isAtEnd() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
}

function onScroll() {
  if (isAtEnd()) setFollows(true);
  else if (scroller.scrollTop < lastTop - 1) setFollows(false);
  lastTop = scroller.scrollTop;
  if (!follows && lastTop < 400 && state.link === "online") showEarlier();
}

async function showEarlier() {
  if (!state.live?.hasEarlier || earlier.disabled) return;
  earlier.disabled = true;
  try {
    const add = await state.live.fetchEarlier();
    const anchor = conversation.querySelector(".row:not([hidden])");
    const top = anchor?.getBoundingClientRect().top ?? 0;
    setFollows(false);
    add();
    scroller.scrollTop += (anchor?.getBoundingClientRect().top ?? 0) - top;
  } finally {
    earlier.disabled = false;
  }
}

function paint() {
  const { live } = state;
  if (conversation.firstElementChild !== (live?.feed.element ?? null)) {
    conversation.replaceChildren(...(live ? [live.feed.element] : []));
    followEnd();
  }
  conversation.classList.toggle("unloaded", !shown()?.loaded);
  earlier.hidden = !live?.hasEarlier;
  const isEmpty = !live || (live.epoch !== "" && !live.feed.element.hasChildNodes() && !isBusy());
  find("#welcome", HTMLElement).hidden = !isEmpty;

  const doing = { running: oneLine(live?.phase ?? "") || "Working", waiting: "Waiting for another session's turn to end" }[String(shown()?.state)];
  progress.hidden = !doing || !isBusy() || state.link !== "online";
  sync(progress, [doing], (text) => h("span", {}, h("span", { class: "dot running" }), text));
}

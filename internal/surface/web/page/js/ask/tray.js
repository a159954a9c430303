// Shows the oldest open question above the composer. It never takes the focus, so no key that was meant for a prompt can answer it.

import { find, h, isTouch, sync } from "../lib/dom.js";
import { oneLine } from "../lib/text.js";
import { announce } from "../lib/toast.js";
import { onChange, state } from "../state.js";
import { keepFields } from "./card.js";
import { choicesCard } from "./choices.js";
import { elicitationCard } from "./elicitation.js";
import { permissionCard, planCard } from "./permission.js";

/** @import { Live } from "../live.js" */
/** @import { Question } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Card, Reply } from "./card.js" */

/** A new card ignores answers for so long, or a double click on the last one would approve it unread. */
const guardMs = 400;

const tray = find("#questions", HTMLElement);

export function startQuestions() {
  onChange(paint);
}

/** Moves the focus to the open question, if there is one. */
export function focusQuestion() {
  tray.querySelector("form")?.focus();
}

function paint() {
  const { live } = state;
  const [first, ...waiting] = live?.questions.values() ?? [];
  const hadFocus = tray.contains(document.activeElement);
  const modes = first?.request.subtype === "can_use_tool" && first.request.tool_name === "ExitPlanMode" ? (live?.status?.modes ?? []) : [];
  sync(tray, live && first ? [[live.id, first.request_id, modes]] : [], () => draw(/** @type {Live} */ (live), first, modes));

  const agent = first?.request.subtype === "can_use_tool" && first.request.agent_id;
  tray.querySelector(".asker")?.replaceChildren(agent ? `Agent ${oneLine(live?.agents.get(agent) ?? agent)}` : "");
  tray.querySelector(".waiting")?.replaceChildren(waiting.length > 0 ? `${waiting.length} more` : "");
  if (!hadFocus || tray.contains(document.activeElement)) return;
  if (first) focusQuestion();
  else if (!isTouch()) find("#prompt", HTMLElement).focus();
}

/**
 * @param {Question} question
 * @param {Reply} reply
 * @param {string[]} modes
 * @returns {Card}
 */
function cardFor({ request }, reply, modes) {
  if (request.subtype === "elicitation") return elicitationCard(request, reply);
  if (request.tool_name === "ExitPlanMode") return planCard(request, reply, modes);
  // Any tool may have an input of that name, and must not be approved as if it only asked.
  if (request.requires_user_interaction && Array.isArray(request.input?.questions)) return choicesCard(request, request.input.questions, reply);
  return permissionCard(request, reply);
}

/**
 * Says when some of the content is out of sight, since a phone shows no scroll bar.
 * @param {Child} content
 * @returns {HTMLElement[]}
 */
function scrollable(content) {
  const body = h("div", { class: "body", onscroll: () => check() }, content);
  const hint = h("p", { class: "unread warn", hidden: true }, "There is more below");
  const check = () => void (hint.hidden = body.scrollHeight - body.scrollTop - body.clientHeight < 8);
  new ResizeObserver(check).observe(body);
  return [body, hint];
}

/**
 * @param {Live} live
 * @param {Question} question
 * @param {string[]} modes
 * @returns {HTMLElement}
 */
function draw(live, question, modes) {
  const key = `rein.answer.${live.id}.${question.request_id}`;
  /** @type {Reply} */
  const reply = async (response) => {
    if (actions.ariaDisabled) return;
    actions.ariaDisabled = "true";
    try {
      await live.answer(question.request_id, response);
      sessionStorage.removeItem(key);
    } catch (error) {
      actions.ariaDisabled = null;
      throw error;
    }
  };
  const card = cardFor(question, reply, modes);
  const title = h("h2", { id: "question-title" }, card.title);
  const actions = h("div", { class: "actions", role: "group", "aria-label": "Answers", "aria-disabled": "true" }, card.actions);
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { class: "question", tabindex: -1, "aria-labelledby": title.id, onsubmit: (event) => (event.preventDefault(), card.submit?.(new FormData(form))) },
    h("header", {}, h("div", {}, h("p", { class: "asker" }), title), h("span", { class: "waiting faint" })),
    scrollable(card.body),
    actions,
    card.note && h("p", { class: "note faint" }, card.note),
  );
  keepFields(form, key);
  setTimeout(() => (actions.ariaDisabled = null), guardMs);
  announce(`A question waits: ${title.textContent}`);
  return form;
}

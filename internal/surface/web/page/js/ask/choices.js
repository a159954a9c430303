// The model's own questions, with options to choose from.

import { button, h } from "../lib/dom.js";
import { plain } from "../lib/text.js";
import { Failure } from "../lib/toast.js";

/** @import { Choice, Permission } from "../protocol.js" */
/** @import { Card, Reply } from "./card.js" */

/**
 * @param {Choice} choice
 * @param {number} index
 * @param {boolean} takesOwnWords
 * @returns {HTMLElement}
 */
function group({ question, multiSelect, options = [] }, index, takesOwnWords) {
  const type = multiSelect ? "checkbox" : "radio";
  const rows = options.map(({ label, description, preview }) =>
    h("label", { class: "option" }, h("input", { type, name: index, value: label }),
      h("span", {}, plain(label), description && h("small", {}, plain(description)), preview && h("pre", {}, plain(preview)))),
  );
  const own = h("input", { name: index, placeholder: "Something else", "aria-label": "Something else", autocomplete: "off" });
  const fieldset = h("fieldset", {}, h("legend", {}, plain(question)), rows, takesOwnWords && own);
  // A single answer is an option or the user's own words, never both.
  fieldset.addEventListener("input", ({ target }) => {
    if (multiSelect) return;
    if (target !== own) own.value = "";
    else for (const input of fieldset.querySelectorAll("input")) input.checked = false;
  });
  return fieldset;
}

/**
 * @param {Permission} question
 * @param {Choice[]} choices
 * @param {Reply} reply
 * @returns {Card}
 */
export function choicesCard({ tool_name, input }, choices, reply) {
  return {
    title: choices.length > 1 ? `${choices.length} questions for you` : "A question for you",
    body: choices.map((choice, i) => group(choice, i, tool_name === "AskUserQuestion")),
    actions: [h("button", { class: "primary" }, "Answer"), button("Skip", () => reply({ behavior: "deny", message: "The user chose not to answer." }))],
    submit(data) {
      const answers = choices.map(({ question }, i) => [question, data.getAll(String(i)).map((answer) => String(answer).trim()).filter(Boolean).join(", ")]).filter(([, answer]) => answer);
      if (answers.length === 0) return Promise.reject(new Failure("Choose an answer, or skip the question."));
      return reply({ behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(answers) } });
    },
  };
}

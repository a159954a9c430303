// What an MCP server asks of the user: a form, or a visit to a page.

import { button, h } from "../lib/dom.js";
import { exact, link, oneLine, plain } from "../lib/text.js";

/** @import { Elicitation, Field } from "../protocol.js" */
/** @import { Card, Reply } from "./card.js" */

/**
 * @param {Field} field
 * @returns {{ value: string, label: string }[] | undefined}
 */
function optionsOf({ enum: values, enumNames, oneOf, anyOf }) {
  return (oneOf ?? anyOf)?.map((option) => ({ value: option.const, label: option.title ?? option.const })) ?? values?.map((value, i) => ({ value, label: enumNames?.[i] ?? value }));
}

/**
 * @param {string} name
 * @param {Field} field
 * @param {boolean} required
 * @returns {HTMLElement}
 */
function control(name, field, required) {
  const caption = h("span", {}, plain(field.title ?? name), field.description && h("small", {}, plain(field.description)));
  if (field.type === "boolean") return h("label", { class: "option" }, h("input", { type: "checkbox", name, checked: field.default === true }), caption);
  const options = optionsOf(field.items ?? field);
  if (options) {
    const type = field.type === "array" ? "checkbox" : "radio";
    const rows = options.map(({ value, label }) =>
      h("label", { class: "option" }, h("input", { type, name, value, required: required && type === "radio", checked: [field.default].flat().includes(value) }), plain(String(label))),
    );
    return h("fieldset", {}, h("legend", {}, caption), rows);
  }
  const isNumber = field.type === "number" || field.type === "integer";
  const type = isNumber ? "number" : ({ email: "email", uri: "url", date: "date" }[String(field.format)] ?? "text");
  const limits = { min: field.minimum, max: field.maximum, minlength: field.minLength, maxlength: field.maxLength, step: field.type === "number" && "any" };
  return h("label", { class: "field" }, caption, h("input", { type, name, required, value: String(field.default ?? ""), autocomplete: "off", ...limits }));
}

/**
 * @param {Field} field
 * @param {string[]} texts What the form holds for it.
 * @returns {unknown} Undefined if it was left empty.
 */
function valueOf({ type }, texts) {
  if (type === "boolean") return texts.length > 0;
  if (type === "array") return texts;
  if (!texts[0]) return undefined;
  return type === "number" || type === "integer" ? Number(texts[0]) : texts[0];
}

/**
 * @param {Elicitation} question
 * @param {Reply} reply
 * @returns {Card}
 */
export function elicitationCard({ mcp_server_name, message, url, requested_schema: schema }, reply) {
  const fields = Object.entries(schema?.properties ?? {});
  return {
    title: `The MCP server ${oneLine(mcp_server_name)} asks`,
    body: [
      h("p", { class: "verbatim" }, plain(message)),
      url && h("p", {}, link(url, exact(url))),
      ...fields.map(([name, field]) => control(`field:${name}`, { title: name, ...field }, schema?.required?.includes(name) ?? false)),
    ],
    actions: [h("button", { class: "primary" }, url ? "I have done that" : "Send to the server"), button("Decline", () => reply({ action: "decline" }))],
    submit(data) {
      const content = Object.fromEntries(fields.map(([name, field]) => [name, valueOf(field, data.getAll(`field:${name}`).map(String))]));
      return reply(url ? { action: "accept" } : { action: "accept", content });
    },
  };
}

// Turns Markdown into nodes. The parser only finds the tokens: no HTML is ever made, or read.

import { Lexer } from "../../marked/marked.js";
import { fill, h } from "../lib/dom.js";
import { copyButton, link, oneLine, plain } from "../lib/text.js";

/** @import { MarkedToken, Token, Tokens } from "../../marked/marked.js" */
/** @import { Leaf } from "../lib/dom.js" */

// Beyond these a text is shown as it is, since it could hold up the parser or crash the tab.
const maxCharacters = 100_000;
const maxCells = 50_000;
const maxDepth = 40;

const entities = new Map(
  Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0", copy: "©", ndash: "–", mdash: "—", hellip: "…", larr: "←", rarr: "→", times: "×" }),
);

/** @type {(text: string) => string} */
const decoded = (text) => text.replace(/&([a-z]+);/g, (whole, name) => entities.get(name) ?? whole);

/** @type {(tokens: Token[]) => Leaf[]} */
const nodes = (tokens) => tokens.flatMap((token) => node(/** @type {MarkedToken} */ (token)));

/**
 * @param {MarkedToken} token
 * @returns {Leaf | Leaf[]}
 */
function node(token) {
  switch (token.type) {
    case "paragraph":
      return h("p", { dir: "auto" }, nodes(token.tokens));
    case "heading": // The page's own headings come first.
      return h(token.depth < 3 ? "h3" : "h4", { dir: "auto" }, nodes(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, nodes(token.tokens));
    case "hr":
    case "br":
      return h(token.type);
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered && token.start }, nodes(token.items));
    case "list_item":
      return h("li", { class: token.task && "task" }, nodes(token.tokens));
    case "checkbox":
      return h("input", { type: "checkbox", disabled: true, checked: token.checked, "aria-label": token.checked ? "Done" : "To do" });
    case "table":
      return table(token);
    case "code":
      return h("div", { class: "code" }, h("pre", { tabindex: 0 }, h("code", {}, plain(token.text))), copyButton(token.text, "Copy the code"));
    case "codespan":
      return h("code", {}, plain(token.text));
    case "link":
      return token.autolink ? link(token.href, plain(token.text)) : link(decoded(token.href), nodes(token.tokens));
    case "image": // To load it would tell its host what the address holds.
      return link(decoded(token.href), `[Image${token.text && `: ${oneLine(token.text)}`}]`);
    case "html":
      return token.block ? h("p", { class: "verbatim" }, plain(token.raw.trimEnd())) : plain(token.raw);
    case "text":
      return token.tokens ? nodes(token.tokens) : plain(decoded(token.text));
    case "escape":
      return token.text;
    case "space":
    case "def":
      return [];
  }
}

/**
 * @param {Tokens.Table} token
 * @returns {HTMLElement}
 */
function table({ header, rows }) {
  /** @type {(cells: Tokens.TableCell[]) => HTMLElement} */
  const row = (cells) => h("tr", {}, cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align ?? false }, nodes(cell.tokens))));
  return h("div", { class: "table", tabindex: 0 }, h("table", {}, h("thead", {}, row(header)), h("tbody", {}, rows.map(row))));
}

/**
 * @param {Token[] | undefined} tokens
 * @param {number} depth
 * @returns {boolean}
 */
function isTooDeep(tokens, depth) {
  return depth > maxDepth || (tokens ?? []).some((token) => isTooDeep(childrenOf(/** @type {MarkedToken} */ (token)), depth + 1));
}

/**
 * @param {MarkedToken} token
 * @returns {Token[] | undefined}
 */
function childrenOf(token) {
  if (token.type === "table") return [token.header, ...token.rows].flat().flatMap((cell) => cell.tokens);
  return token.type === "list" ? token.items : "tokens" in token ? token.tokens : undefined;
}

/**
 * @param {string} text
 * @returns {Token[] | undefined} Nothing if the text is beyond a limit.
 */
function parse(text) {
  if (text.length > maxCharacters) return undefined;
  // The parser pads each row of a table to the width of the rule under its header.
  const lines = text.split("\n");
  if (lines.some((line) => (line.match(/-[\s:]*\|/g)?.length ?? 0) * lines.length > maxCells)) return undefined;
  try {
    const tokens = Lexer.lex(text, { gfm: true, breaks: true });
    return isTooDeep(tokens, 0) ? undefined : tokens;
  } catch {
    return undefined; // It is nested deeper than the stack.
  }
}

/** Markdown that may still grow. Only the blocks that have changed are drawn again, so a selection holds. */
export class Markdown {
  element = h("div", { class: "prose" });
  /** The source of each child. @type {string[]} */
  #sources = [];

  /** @param {string} text */
  set(text) {
    const tokens = parse(text);
    if (tokens) return this.#draw(tokens);
    this.#sources = [];
    fill(this.element, h("p", { class: "verbatim" }, plain(text)));
  }

  /** @param {Token[]} tokens */
  #draw(tokens) {
    const blocks = tokens.filter((token) => token.type !== "space" && token.type !== "def");
    let same = 0;
    while (same < blocks.length && blocks[same].raw === this.#sources[same]) same++;
    if (tokens.some((token) => token.type === "def")) same = 0; // It may complete a link above it.
    while (this.element.children.length > same) this.element.lastElementChild?.remove();
    for (const block of blocks.slice(same)) {
      const made = nodes([block]);
      this.element.append(made.length === 1 && made[0] instanceof HTMLElement ? made[0] : h("p", {}, made));
    }
    this.#sources = blocks.map((block) => block.raw);
  }
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function markdown(text) {
  const view = new Markdown();
  view.set(text);
  return view.element;
}

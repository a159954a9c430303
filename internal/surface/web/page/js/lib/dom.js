// Builds nodes. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * Makes an element. A function under "onclick" listens for "click"; false and undefined leave an attribute out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 * @returns {E}
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {Child} label
 * @param {(event: Event) => unknown} onclick
 * @param {Attributes} [attributes]
 * @returns {HTMLButtonElement}
 */
export function button(label, onclick, attributes) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * Finds an element of index.html.
 * @template {Element} E
 * @param {string} selector
 * @param {new () => E} type
 * @returns {E}
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`The page has no ${selector}`);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Gives a parent one child for each item. A child stays, with its focus and its fields,
 * for as long as its item has the same JSON.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {(item: T) => Element} draw
 */
export function sync(parent, items, draw) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const children = items.map((item) => {
    const json = JSON.stringify(item);
    const child = old.get(json) ?? draw(item);
    old.delete(json);
    drawnFrom.set(child, json);
    return child;
  });
  const focused = document.activeElement;
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, i) => parent.children[i] !== child && parent.insertBefore(child, parent.children[i] ?? null));
  // The focus follows a control that was drawn again, if that has a data-key.
  if (focused instanceof HTMLElement && focused !== document.activeElement && focused.dataset.key) {
    const twin = parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
    if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  }
}

/**
 * Makes a disclosure whose body is built when it first opens.
 * @param {string} className
 * @param {Child} summary
 * @param {() => Child} body
 * @returns {HTMLDetailsElement}
 */
export function fold(className, summary, body) {
  const details = h("details", { class: className }, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(h("div", { class: "body" }, body())), { once: true });
  return details;
}

/**
 * Moves the focus among a container's controls with the arrow keys.
 * @param {HTMLElement} container
 * @param {string} selector
 */
export function arrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.altKey) return;
    const controls = [...container.querySelectorAll(selector)];
    const next = controls.at((controls.findIndex((control) => control === document.activeElement) + step) % controls.length);
    if (next instanceof HTMLElement) next.focus();
    event.preventDefault();
  });
}

/** @returns {boolean} Whether the keyboard is on the screen, where to focus a field covers half of the page. */
export function isTouch() {
  return matchMedia("(pointer: coarse)").matches;
}

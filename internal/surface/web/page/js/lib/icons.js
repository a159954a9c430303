// Line icons, each one path on a grid of 20.

const paths = {
  plus: "M10 4v12M4 10h12",
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0Zm-1.3 3.7L16.5 16.5",
  menu: "M3 6.5h14M3 13.5h9",
  more: "M4 10h.5M9.75 10h.5M15.5 10h.5",
  phone: "M7.5 2.5h5A1.5 1.5 0 0 1 14 4v12a1.5 1.5 0 0 1-1.5 1.5h-5A1.5 1.5 0 0 1 6 16V4a1.5 1.5 0 0 1 1.5-1.5ZM9 15h2",
  keyboard: "M4 5h12a1.5 1.5 0 0 1 1.5 1.5v7A1.5 1.5 0 0 1 16 15H4a1.5 1.5 0 0 1-1.5-1.5v-7A1.5 1.5 0 0 1 4 5Zm3 7h6M6 8.5h.1m3.85 0h.1m3.85 0h.1",
  folder: "M3 5.5a1 1 0 0 1 1-1h3.5l2 2H16a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1Z",
  clip: "m15.5 9.5-5.4 5.4a3.5 3.5 0 0 1-5-5l5.7-5.6a2.3 2.3 0 0 1 3.3 3.3l-5.6 5.6a1.2 1.2 0 0 1-1.7-1.7L12 6.4",
  up: "M10 16V4M5 9l5-5 5 5",
  down: "M10 4v12m-5-5 5 5 5-5",
  stop: "M6 6h8v8H6Z",
  close: "m5.5 5.5 9 9m0-9-9 9",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
  copy: "M8.5 7.5h7a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1Zm-4 5a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1h7a1 1 0 0 1 1 1",
  undo: "M7 4 3.5 7.5 7 11M4 7.5h8a4.25 4.25 0 0 1 0 8.5H8",
};

/** @typedef {keyof typeof paths} IconName */

/**
 * @param {IconName} name
 * @returns {SVGElement}
 */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", paths[name]);
  return svg;
}

/** Gives each element of index.html the icon that its data-icon names. */
export function placeIcons() {
  for (const element of document.querySelectorAll("[data-icon]")) {
    element.prepend(icon(/** @type {IconName} */ (element.getAttribute("data-icon"))));
  }
}

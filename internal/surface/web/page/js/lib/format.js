// Figures and times, in words.

/** @type {(usd: number) => string} */
export const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? (usd < 0.001 ? 4 : 3) : 2)}`;

/** @type {(n: number) => string} */
export const tokens = (n) => (n < 1e3 ? String(n) : n < 999_950 ? `${+(n / 1e3).toFixed(1)}k` : `${+(n / 1e6).toFixed(2)}M`);

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => (part > 0 && part < whole / 200 ? "<1%" : `${Math.round((100 * part) / (whole || 1))}%`);

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(path: string) => string} */
export const baseName = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** @type {(...parts: (string | false | undefined)[]) => string} */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * @param {number} ms
 * @returns {string}
 */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds < 10 ? (ms / 1000).toFixed(1) : seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * @param {string} time
 * @returns {string}
 */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  if (minutes < 14 * 24 * 60) return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
  return new Date(time).toLocaleDateString();
}

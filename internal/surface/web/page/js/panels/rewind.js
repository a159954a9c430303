// Goes back to before a prompt, after showing what that would do.

import { draft } from "../compose/draft.js";
import { fileRow } from "../feed/diff.js";
import { Sheet } from "../lib/dialog.js";
import { arrowKeys, button, h } from "../lib/dom.js";
import { ago, count } from "../lib/format.js";
import { oneLine, plain } from "../lib/text.js";
import { toast } from "../lib/toast.js";
import { http } from "../net/http.js";
import { request } from "../net/socket.js";
import { state } from "../state.js";

/** @import { Prompt, Rewind } from "../protocol.js" */
/** @import { Child } from "../lib/dom.js" */

/** With more files than this, each diff starts closed. */
const openDiffs = 3;

/** @param {string} session */
export function chooseRewind(session) {
  const sheet = new Sheet("Rewind to before which prompt?");
  arrowKeys(sheet.dialog, ".choices button");
  return sheet.show(async () => {
    /** @type {{ prompts: Prompt[] }} */
    const { prompts } = await http("GET", `sessions/${session}/prompts`);
    if (prompts.length === 0) return h("p", { class: "faint" }, "There is nothing to rewind yet.");
    /** @type {(prompt: Prompt) => HTMLElement} */
    const choice = ({ uuid, text, time }) =>
      button([h("span", { class: "subject" }, oneLine(text)), h("small", {}, ago(time))], () => (sheet.dialog.close(), previewRewind(session, uuid)));
    return h("div", { class: "choices" }, prompts.toReversed().map(choice));
  });
}

/**
 * @param {string} session
 * @param {string} uuid
 */
export function previewRewind(session, uuid) {
  const sheet = new Sheet("Rewind", "wide");
  /** @param {object} options */
  const rewind = async (options) => {
    sheet.body.inert = true;
    const report = await request(session, "rewind", { user_message_id: uuid, ...options }).finally(() => (sheet.body.inert = false));
    sheet.dialog.close();
    if (report.conversation && state.live?.id === session) draft.restore(report.prompt.text);
    toast(`Rewound. ${outcome(report)}`, { action: { label: "Redo", run: () => redo(session) } });
  };
  return sheet.show(async () => preview(await request(session, "rewind", { user_message_id: uuid, dry_run: true }), rewind));
}

/** @param {string} session */
export async function redo(session) {
  toast(`The rewind is taken back. ${outcome(await request(session, "rewind", { redo: true }))}`);
}

/**
 * @param {Rewind} report
 * @returns {string}
 */
function outcome({ files, conflicts }) {
  return (files?.length ? `${count(files.length, "file")} restored.` : "No file changed.") + (conflicts?.length ? ` ${count(conflicts.length, "file")} left as you had it.` : "");
}

/**
 * @param {Rewind} report
 * @param {(options: object) => Promise<void>} rewind
 * @returns {Child}
 */
function preview(report, rewind) {
  const [files, conflicts, uncovered] = [report.files ?? [], report.conflicts ?? [], report.not_covered ?? []];
  const rows = files.map(fileRow);
  if (rows.length <= openDiffs) for (const row of rows) row.setAttribute("open", "");
  return [
    h("p", { class: "faint" }, "This takes back the prompt below, and all since."),
    h("blockquote", { class: "quoted" }, oneLine(report.prompt.text)),
    h("h3", {}, files.length > 0 ? `${count(files.length, "file")} would be restored` : "No file would change"),
    ...rows,
    conflicts.length > 0 && h("h3", { class: "warn" }, "Changed since, and not by the agent"),
    ...conflicts.map(fileRow),
    uncovered.length > 0 && h("h3", { class: "warn" }, "A rewind cannot take back"),
    ...uncovered.map((what) => h("p", {}, plain(what))),
    h(
      "div",
      { class: "actions end pinned" },
      conflicts.length > 0 && button("Rewind all, and overwrite those", () => rewind({ force: true }), { class: "danger" }),
      files.length > 0 && button("Only the files", () => rewind({ keep_conversation: true })),
      files.length > 0 && button("Only the conversation", () => rewind({ keep_files: true })),
      button(files.length > 0 ? "Rewind both" : "Rewind the conversation", () => rewind({}), { class: "primary" }),
    ),
  ];
}

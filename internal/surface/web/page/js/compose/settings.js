// The permission mode, the model and its effort.

import { askLine, menu } from "../lib/dialog.js";
import { find } from "../lib/dom.js";
import { needSession } from "../navigation.js";
import { request } from "../net/socket.js";
import { onChange, shown } from "../state.js";

/** @import { Item } from "../lib/dialog.js" */
/** @import { Model } from "../protocol.js" */

/** @type {Record<string, { label: string, detail: string } | undefined>} */
const modes = {
  default: { label: "Ask first", detail: "Asks before edits and commands that no rule allows" },
  acceptEdits: { label: "Accept edits", detail: "Edits the working folders without asking" },
  plan: { label: "Plan", detail: "Reads, and proposes a plan for you to approve" },
  auto: { label: "Auto", detail: "A second model judges each risky call" },
  dontAsk: { label: "Never ask", detail: "Refuses whatever would need a question" },
  bypassPermissions: { label: "Bypass", detail: "Runs almost anything without asking" },
};

const modeButton = find("#mode", HTMLButtonElement);
const modelButton = find("#model", HTMLButtonElement);

export function startSettings() {
  modeButton.addEventListener("click", chooseMode);
  modelButton.addEventListener("click", chooseModel);
  onChange(() => {
    const { mode = "", model } = shown() ?? {};
    modeButton.textContent = modes[mode]?.label ?? (mode || "Mode");
    modeButton.dataset.mode = mode;
    modelButton.textContent = model || "Model";
  });
}

async function chooseMode() {
  const live = await needSession();
  const status = await live.fetchStatus();
  const items = status.modes.map((mode) => ({ label: mode, ...modes[mode], isCurrent: mode === status.mode, run: () => request(live.id, "set_permission_mode", { mode }) }));
  menu(modeButton, "Permission mode", items);
}

export async function chooseModel() {
  const live = await needSession();
  const [status, { models }] = await Promise.all([live.fetchStatus(), request(live.id, "list_models")]);
  /** @type {(model: string) => Promise<unknown>} */
  const use = (model) => request(live.id, "set_model", { model });
  const current = models.find(({ value, resolvedModel }) => value !== "default" && resolvedModel === status.model);
  const efforts = (current?.supportedEffortLevels ?? []).map((effortLevel) => ({
    label: effortLevel,
    isCurrent: effortLevel === status.effort,
    run: () => request(live.id, "apply_flag_settings", { settings: { effortLevel } }),
  }));
  /** @type {(model: Model) => boolean} */
  const isAlias = ({ value, resolvedModel }) => value !== resolvedModel;
  /** @type {(model: Model) => Item} */
  const item = (model) => ({ label: model.value, detail: isAlias(model) ? model.resolvedModel : "", isCurrent: model === current, run: () => use(model.value) });
  const typed = { label: "Type a name…", run: () => askLine({ title: "Another model", label: "Its name, as for --model", verb: "Use it" }, use) };
  menu(modelButton, "Model", [
    "Model",
    ...models.filter((model) => isAlias(model) || model === current).map(item),
    { label: "Other models…", run: () => menu(modelButton, "Other models", [typed, ...models.filter((model) => !isAlias(model)).map(item)]) },
    ...(efforts.length > 0 ? ["Effort", ...efforts] : []),
  ]);
}

// The preferences page, which enables, disables and deletes the preference model.

import { deleteResource, patchResource } from "../shared/api.js";
import "../shared/create-lineage.js";
import { showPrompt } from "../shared/dialogs.js";
import { findElement, findElements } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

for (const swatch of findElements("[data-colour]")) swatch.style.background = swatch.dataset.colour;

findElement("#learning").onchange = async ({ target: checkbox }) => {
  if (await runWithFeedback(() => patchResource("/taste", { learning: checkbox.checked }))) location.reload();
  else checkbox.checked = !checkbox.checked;
};

findElement("#delete-data").onclick = async () => {
  const detail = "Your designs and lineages stay. This cannot be undone.";
  if (await showPrompt({ title: "Erase what it has learned?", detail, action: "Erase" })) {
    runWithFeedback(() => deleteResource("/taste").then(() => location.reload()));
  }
};

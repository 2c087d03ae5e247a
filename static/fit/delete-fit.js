// The confirmation dialog for deleting a fit.

import { deleteResource } from "../shared/api.js";
import { showPrompt } from "../shared/dialogs.js";
import { runWithFeedback } from "../shared/notifications.js";

/** Deletes fit `id` after confirmation. Returns a truthy value if it was deleted. */
export async function promptDeleteFit(id, name) {
  const detail = "Its photo goes too, and its picture unless you bred from, named, starred or shared it.";
  if (!(await showPrompt({ title: `Delete “${name}”?`, detail, action: "Delete" }))) return false;
  return runWithFeedback(() => deleteResource(`/fits/${id}`).then(() => true), "Deleting…");
}

// Rename and delete dialogs for designs, lineages and grammars. `collection` is the first segment of the API path.

import { deleteResource, patchResource } from "./api.js";
import { showPrompt } from "./dialogs.js";
import { runWithFeedback } from "./notifications.js";

const RESOURCE_NAMES = { designs: "design", lineages: "lineage", grammars: "grammar" };
const DELETION_WARNINGS = {
  designs: "It leaves every screen that shows it, and its links, shared ones too, stop working.",
  lineages: "Its family tree and designs go too. Favourite, named and shared designs are kept.",
  grammars: "Designs that were made with it stay, and can still be bred. Its pinned URLs stop working.",
};

/** Prompts for a new name until the server accepts it. Returns the updated record, or undefined on cancel. */
export async function promptRename(collection, { id, name }) {
  const title = `Name this ${RESOURCE_NAMES[collection]}`;
  let detail;
  while ((name = await showPrompt({ title, detail, action: "Save", value: name })) !== null) {
    try {
      return await patchResource(`/${collection}/${id}`, { name });
    } catch (error) {
      detail = error.message;
    }
  }
}

/** Deletes resource `id` after confirmation. Returns a truthy value if it was deleted. */
export async function promptDelete(collection, { id, name }) {
  const title = name ? `Delete “${name}”?` : `Delete this ${RESOURCE_NAMES[collection]}?`;
  const detail = `${DELETION_WARNINGS[collection]} This cannot be undone.`;
  if (!(await showPrompt({ title, detail, action: "Delete" }))) return false;
  return runWithFeedback(() => deleteResource(`/${collection}/${id}`).then(() => true), "Deleting…");
}

// Creates a design's read-only link, after asking whether it includes a private grammar.

import { getResource, postResource } from "../shared/api.js";
import { showPrompt } from "../shared/dialogs.js";
import { findElement } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

const dialog = findElement("#share-dialog");
const checkbox = findElement("#include-grammar");
findElement("[type=button]", dialog).onclick = () => dialog.close();
dialog.onkeydown = (event) => event.stopPropagation(); // the enclosing preview steps on arrow keys

/** Resolves to the checkbox's state, or to null if the user cancels. */
function promptIncludeGrammar(initialValue) {
  checkbox.checked = initialValue;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? checkbox.checked : null);
  });
}

function describeAccess(isBuiltIn, includeGrammar) {
  if (isBuiltIn) return "Its style is built in, so they also get its settings and can breed from a copy.";
  if (includeGrammar) return "Users of this server can also copy it and read its grammar's whole text.";
  return "Its grammar stays private.";
}

/** Creates or updates the share of design `id`, and shows its link under `publicUrl`. */
export async function shareDesign({ id }, publicUrl) {
  const responses = await runWithFeedback(() => Promise.all([getResource(`/designs/${id}`), getResource("/shares")]));
  if (!responses) return;
  const [design, shares] = responses;
  const existingShare = shares.items.find((share) => share.design === id);
  const includeGrammar = !design.is_built_in && (await promptIncludeGrammar(existingShare?.include_grammar));
  if (includeGrammar === null) return;
  const share = await runWithFeedback(() => postResource("/shares", { design: id, include_grammar: includeGrammar }));
  if (!share) return;
  const detail = [
    "Anyone with the link can see and download this picture, with its name and caption.",
    describeAccess(design.is_built_in, includeGrammar),
    "You can revoke the link on your account page.",
  ].join(" ");
  showPrompt({ title: "Shared", detail, action: "Done", value: `${publicUrl}/shared/${share.id}` });
}

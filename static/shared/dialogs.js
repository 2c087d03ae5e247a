// The modal prompt and confirmation dialog of templates/layouts/workspace.html.

import { findElement, ignoreRepeatedClicks } from "./dom.js";

const dialog = findElement("#prompt-dialog");
const input = findElement("input", dialog);
const cancelButton = findElement("[type=button]", dialog);
cancelButton.onclick = () => dialog.close();
ignoreRepeatedClicks(dialog);
// A repeat of the Enter that opened the dialog must not close it before its value is read.
input.onkeydown = (event) => {
  if (event.key === "Enter" && (event.repeat || input.readOnly)) event.preventDefault();
};

/**
 * Opens the dialog, with `action` as the label of its submit button. Resolves to the edited text if `value` is given,
 * to true if it is not, and to null if the user cancels.
 */
export function showPrompt({ title, detail = "", action, value, readOnly = false }) {
  const isConfirmation = value === undefined;
  findElement("h2", dialog).textContent = title;
  Object.assign(findElement("p", dialog), { textContent: detail, hidden: !detail });
  Object.assign(input, { value: value ?? "", hidden: isConfirmation, readOnly });
  findElement("[value=yes]", dialog).textContent = action;
  findElement("[value=yes]", dialog).classList.toggle("danger", isConfirmation);
  dialog.returnValue = "";
  dialog.showModal();
  if (isConfirmation) cancelButton.focus();
  else input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? isConfirmation || input.value : null);
  });
}

// The page that lists drafts and creates one from pasted text, a file or a built-in grammar.

import { deleteResource } from "../shared/api.js";
import { formatTimestamp } from "../shared/dates.js";
import { showPrompt } from "../shared/dialogs.js";
import { findElement, findElements } from "../shared/dom.js";
import { openDraft, openDroppedFilesAsDrafts } from "../shared/drafts.js";
import { runWithFeedback } from "../shared/notifications.js";

const EXAMPLE_GRAMMAR = `// The first rule is the start. Change anything, and the samples follow.
picture : '<svg viewBox="0 0 120 90">' ground mark{6,14} '</svg>';
ground  : '<rect width="120" height="90" fill="#f4efe6"/>';

mark    : disc^70 | post^30;
disc    : '<circle cx="' 0..120 '" cy="' 0..90 '" r="' 5..22 '" fill="' ink '" opacity="0.85"/>';
post    : '<rect x="' 0..115 by 5 '" width="3" height="90" fill="' ink '"/>';

ink     : '#1d3557' | '#e76f51' | '#2a9d8f' | '#e9c46a';
`;

findElement("#paste").onsubmit = (event) => {
  event.preventDefault();
  const pastedText = findElement("#pasted").value;
  openDraft({ source: { text: pastedText.trim() ? pastedText : EXAMPLE_GRAMMAR } });
};

const fileInput = findElement("#file");
findElement("#upload").onclick = () => fileInput.click();
fileInput.onchange = () => {
  if (fileInput.files.length) openDraft(fileInput.files[0]);
  fileInput.value = "";
};
openDroppedFilesAsDrafts();

for (const button of findElements("[data-fork]")) button.onclick = () => openDraft({ grammar: button.dataset.fork });
for (const time of findElements("[data-seconds]")) time.textContent = formatTimestamp(time.dataset.seconds);

for (const button of findElements("[data-delete]")) {
  const detail = "Its versions go too. Designs that were bred from it stay.";
  button.onclick = async () => {
    if (!(await showPrompt({ title: `Delete ${button.dataset.name}?`, detail, action: "Delete" }))) return;
    runWithFeedback(() => deleteResource(`/drafts/${button.dataset.delete}`).then(() => location.reload()));
  };
}

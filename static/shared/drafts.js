// Creates a draft and opens it in the editor.

import { postResource, uploadFile } from "./api.js";
import { hasFiles } from "./files.js";
import { runWithFeedback } from "./notifications.js";

/** Opens a new draft of `draftSource`: a File, or an object with one of `source`, `grammar` and `design`. */
export function openDraft(draftSource) {
  return runWithFeedback(async () => {
    const isFile = draftSource instanceof File;
    const draft = await (isFile ? uploadFile("/drafts/uploads", draftSource) : postResource("/drafts", draftSource));
    location.assign(`/workbench/${draft.id}`);
  });
}

/** Registers handlers that open a file dropped anywhere on the page as a draft. */
export function openDroppedFilesAsDrafts() {
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    openDraft(event.dataTransfer.files[0]);
  });
}

// Creates a lineage from a grammar, a design, or a file that is chosen or dropped on the page. Importing this module
// registers the file input and drop handlers.

import { createAndOpen } from "./actions.js";
import { ApiError, postResource, uploadFile } from "./api.js";
import { findElement } from "./dom.js";
import { openDraft } from "./drafts.js";
import { hasFiles } from "./files.js";

/** Opens the studio on the lineage that `create` returns. Repeated calls are ignored until that fails. */
export const openLineage = (create) => createAndOpen("/lineages", create, "Growing the first designs…");

/** Uploads the single exported SVG or grammar in `files`, and creates a lineage from it. */
async function createLineageFromFiles(files) {
  const [file] = files;
  if (files.length > 1) throw new ApiError({ detail: "Open one file at a time." });
  if (file.type === "image/svg+xml") {
    return postResource("/lineages", { design: (await uploadFile("/designs", file)).id });
  }
  if (file.type.startsWith("image/")) {
    const suggestion = "To redraw it in shapes, use the Photo page. To breed on, open the exported SVG.";
    throw new ApiError({ detail: `${file.name} is neither a grammar nor an SVG.`, suggestion });
  }
  const grammar = await uploadFile("/grammars", file).catch((error) =>
    rethrowWithEditorAction(error, error.line && file),
  );
  return createLineageFromGrammar(grammar.id);
}

/** Creates a lineage from the grammar whose id is `grammar`. */
export function createLineageFromGrammar(grammar) {
  return postResource("/lineages", { grammar }).catch((error) =>
    rethrowWithEditorAction(error, error.status === 422 && { grammar }),
  );
}

/** Throws `error`. If `draftSource` is set, adds a button that opens it in the editor. */
function rethrowWithEditorAction(error, draftSource) {
  if (draftSource) error.action = { textContent: "Fix it in the workbench", onclick: () => openDraft(draftSource) };
  throw error;
}

function openFiles([...files]) {
  if (files.length) openLineage(() => createLineageFromFiles(files));
}

const fileInput = findElement("#file");
findElement("[data-open]")?.addEventListener("click", () => fileInput.click());
fileInput.onchange = () => {
  openFiles(fileInput.files);
  fileInput.value = ""; // so that choosing the same file again fires another change event
};

const dropOverlay = findElement("#drop-overlay");
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  dropOverlay.hidden = false;
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) dropOverlay.hidden = true;
});
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  dropOverlay.hidden = true;
  openFiles(event.dataTransfer.files);
});

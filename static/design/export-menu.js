// The viewer's export menu. templates/design/export_menu.html has one form for each of the server's export formats.

import { sendRequest } from "../shared/api.js";
import { getDesignTitle } from "../shared/designs.js";
import { showPrompt } from "../shared/dialogs.js";
import { findElement, findElements, getPublicUrl } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { runWithFeedback, showStatus } from "../shared/notifications.js";
import { shareDesign } from "./share-dialog.js";

/** Copies `text` to the clipboard. `label` names it in the confirmation. */
async function copyText(text, label) {
  try {
    await navigator.clipboard.writeText(text);
    showStatus(`Copied the ${label}.`);
  } catch {
    // The clipboard API is unavailable over plain HTTP.
    showPrompt({ title: `Copy the ${label}`, action: "Done", value: text });
  }
}

/** Downloads or copies `design` in the format of `form`. It is fetched first, so that an error is not saved as a file. */
async function exportDesign(design, form) {
  const { extension, label, destination } = form.dataset;
  const widthInput = form.elements.width;
  const query = widthInput ? `?width=${widthInput.valueAsNumber}` : "";
  const response = await sendRequest("GET", `/designs/${design.id}.${extension}${query}`);
  if (destination === "clipboard") return copyText(await response.text(), label);
  const fileStem = design.name || `${getDesignTitle(design)}-${design.id.slice(0, 6)}`;
  saveFile(await response.blob(), `${fileStem}.${extension}`);
}

/** Downloads, copies and shares the viewer's current design. */
export class ExportMenu {
  #menu = findElement("#export-menu");
  #widthInputs = findElements("[name=width]", this.#menu);
  #design;

  constructor() {
    const publicUrl = getPublicUrl(this.#menu);
    this.#menu.onsubmit = (event) => {
      event.preventDefault();
      runWithFeedback(() => exportDesign(this.#design, event.target), "Exporting…");
    };
    this.#menu.oninput = () => this.#renderPixelSizes();
    findElement("#copy-link").onclick = () =>
      runWithFeedback(() => copyText(`${publicUrl}/designs/${this.#design.id}`, "link"));
    findElement("#share")?.addEventListener("click", () => shareDesign(this.#design, publicUrl));
  }

  /** Makes the menu export `design`. A typed width is kept if the previous design was equally wide. */
  setDesign(design) {
    if (design.width !== this.#design?.width) {
      for (const input of this.#widthInputs) input.value = Math.max(1, Math.round(design.width));
    }
    this.#design = design;
    this.#renderPixelSizes();
  }

  #renderPixelSizes() {
    for (const { form, valueAsNumber: width } of this.#widthInputs) {
      const height = Math.max(1, Math.round((width * this.#design.height) / this.#design.width));
      findElement(".pixel-size", form).textContent =
        width > 0 ? `The ${form.dataset.label} will be ${width} × ${height} pixels.` : "";
    }
  }
}

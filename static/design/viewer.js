// The large view of one design with its actions, used by the studio's preview dialog and by the design page.

import { getDesignTitle, getPictureUrl, toggleFavourite } from "../shared/designs.js";
import { createElement, findElement } from "../shared/dom.js";
import { openDraft } from "../shared/drafts.js";
import { runWithFeedback } from "../shared/notifications.js";
import { promptDelete, promptRename } from "../shared/resource-actions.js";
import { ExportMenu } from "./export-menu.js";
import { SubtreePicker } from "./subtree-picker.js";

/** Controls templates/design/viewer.html. */
export class Viewer {
  #design;
  #subtreePicker;
  #exportMenu = new ExportMenu();
  #subtreeToggle = findElement("#toggle-subtree-picker");

  /** Each callback receives the design. `onBreed` also receives the index of the subtree to resample, if any. */
  constructor({ onBreed, onChange, onDelete }) {
    this.#subtreePicker = new SubtreePicker((subtreeIndex) => onBreed(this.#design, subtreeIndex));
    this.#subtreeToggle.onclick = () => this.#setSubtreePickerOpen(this.#subtreeToggle.ariaPressed === "false");
    findElement("#breed-design").onclick = () => onBreed(this.#design);
    findElement("#edit-grammar").onclick = () => openDraft({ design: this.#design.id });

    const createEditHandler = (applyChange) => async () => {
      const design = this.#design;
      await applyChange(design);
      this.#renderDetails();
      onChange(design);
    };
    findElement("#favourite").onclick = createEditHandler((design) => runWithFeedback(() => toggleFavourite(design)));
    findElement("#rename-design").onclick = createEditHandler(async (design) => {
      Object.assign(design, await promptRename("designs", design));
    });
    findElement("#delete-design").onclick = async () => {
      const design = this.#design;
      if (await promptDelete("designs", design)) onDelete(design);
    };
  }

  showDesign(design) {
    this.#exportMenu.setDesign(design);
    this.#design = design;
    this.#setSubtreePickerOpen(false);
    findElement("#canvas").style.setProperty("--aspect", design.width / design.height);
    findElement("#canvas img").src = getPictureUrl(design.id);
    findElement("#remix-design").href = `/designs/${design.id}/remix`;
    findElement("#similar-designs").href = `/designs/${design.id}/similar`;
    findElement("#inspect-design").href = `/designs/${design.id}/inspector`;
    this.#renderDetails();
  }

  #renderDetails() {
    const { grammar, name, width, height, caption, notes: warnings, favourite } = this.#design;
    const size = `${Math.round(width)} × ${Math.round(height)}`;
    findElement("#canvas img").alt = caption || `A design in the style ${grammar}`;
    findElement("#design-name").textContent = getDesignTitle(this.#design);
    findElement("#design-metadata").textContent = name ? `${grammar} · ${size}` : size;
    findElement("#design-caption").textContent = caption;
    findElement("#design-warnings").replaceChildren(...warnings.map((warning) => createElement("li", {}, warning)));
    findElement("#favourite").ariaPressed = favourite;
  }

  async #setSubtreePickerOpen(isOpen) {
    this.#subtreeToggle.ariaPressed = isOpen;
    if (!isOpen) return this.#subtreePicker.close();
    const design = this.#design;
    const svg = await runWithFeedback(() => this.#subtreePicker.fetchAnnotatedSvg(design), "Finding the parts…");
    if (design !== this.#design || this.#subtreeToggle.ariaPressed === "false") return;
    if (svg) this.#subtreePicker.open(svg);
    else this.#setSubtreePickerOpen(false);
  }
}

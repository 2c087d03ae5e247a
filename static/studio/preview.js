// The dialog that shows a generation's designs one at a time.

import { Viewer } from "../design/viewer.js";
import { findElement } from "../shared/dom.js";

/** A modal Viewer with previous and next buttons. */
export class PreviewDialog {
  #dialog = findElement("#preview");
  #viewer;
  #designs;
  #index;

  /** The callbacks are those of Viewer, except that `onBreed` and `onDelete` receive the design's index. */
  constructor({ onBreed, onChange, onDelete }) {
    const closeAndCall = (callback) => (design, subtreeIndex) => {
      this.#dialog.close();
      callback(this.#designs.indexOf(design), subtreeIndex);
    };
    this.#viewer = new Viewer({ onBreed: closeAndCall(onBreed), onChange, onDelete: closeAndCall(onDelete) });
    findElement("#previous").onclick = () => this.#moveBy(-1);
    findElement("#next").onclick = () => this.#moveBy(1);
    this.#dialog.onkeydown = ({ key, target }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step && !target.matches("input")) this.#moveBy(step);
    };
  }

  open(designs, index) {
    [this.#designs, this.#index] = [designs, index];
    this.#moveBy(0);
    this.#dialog.showModal();
  }

  #moveBy(offset) {
    const designCount = this.#designs.length;
    this.#index = (this.#index + offset + designCount) % designCount;
    this.#viewer.showDesign(this.#designs[this.#index]);
    findElement("#preview-index").textContent = `${this.#index + 1} of ${designCount}`;
  }
}

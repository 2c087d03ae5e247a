// The editor's grid of samples. Each has its own request, so a slow or failing sample does not block the others.

import { postResource } from "../shared/api.js";
import { createElement, findElement } from "../shared/dom.js";
import { showSvg } from "../shared/files.js";

const SAMPLE_COUNT = 9;
const MIN_LANDSCAPE_ASPECT = 1.4;
const MAX_CONCURRENT_REQUESTS = 3; // limits the stale work that fast typing queues on the server

/** The `#samples` list, with its queue of requests. */
export class SampleGrid {
  #grid = findElement("#samples");
  #tiles;
  #queue = [];
  #activeRequestCount = 0;
  #batchToken;
  #onError;

  /**
   * `onSelect` receives the clicked sample's design reference. `onError` receives each request error, and returns true
   * if it affects all samples.
   */
  constructor({ onSelect, onError }) {
    this.#onError = onError;
    this.#tiles = Array.from({ length: SAMPLE_COUNT }, (_, index) => {
      const image = createElement("img", { className: "checkerboard", alt: "", draggable: false });
      const button = createElement("button", { className: "sample", disabled: true });
      const label = createElement("span", { className: "visually-hidden" }, `Inspect sample ${index + 1} `);
      const caption = createElement("p", { className: "muted small", dir: "auto" });
      const tile = { image, button, label, caption, warnings: [] };
      image.onload = () => {
        const aspect = image.naturalWidth / image.naturalHeight;
        image.style.setProperty("--aspect", aspect);
        if (!index) this.#grid.classList.toggle("landscape", aspect > MIN_LANDSCAPE_ASPECT);
      };
      button.append(label);
      button.onclick = () => onSelect(tile.designReference);
      this.#grid.append(createElement("li", {}, button, caption));
      return tile;
    });
  }

  /** Requests every sample of the grammar `source` with `parameters`, using seeds derived from `seed`. */
  loadSamples(source, parameters, seed) {
    const batchToken = (this.#batchToken = {});
    this.#queue = this.#tiles.map((tile, index) => {
      tile.button.ariaBusy = true;
      return { tile, batchToken, designReference: { source, parameters, seed: index ? `${seed}/${index}` : seed } };
    });
    this.#grid.classList.remove("stale");
    while (this.#activeRequestCount < MAX_CONCURRENT_REQUESTS && this.#queue.length) this.#processQueue();
  }

  /** Drops the pending requests and dims the samples that are shown. */
  markStale() {
    this.#batchToken = null;
    this.#queue = [];
    this.#grid.classList.add("stale");
    for (const { button } of this.#tiles) button.ariaBusy = false;
  }

  async #processQueue() {
    this.#activeRequestCount++;
    while (this.#queue.length) {
      const { tile, batchToken, designReference } = this.#queue.shift();
      const sample = await postResource("/samples", designReference).catch((error) => ({ error }));
      if (batchToken !== this.#batchToken) continue;
      if (sample.error && this.#onError(sample.error)) this.markStale();
      else this.#renderTile(tile, designReference, sample);
    }
    this.#activeRequestCount--;
  }

  #renderTile(tile, designReference, { svg, caption = "", notes: warnings = [], text, problem, error }) {
    const createText = (className, content) => createElement("span", { className, dir: "auto" }, content);
    let content = tile.image;
    if (svg) showSvg(tile.image, svg);
    else content = error ? createText("sample-error", error.message) : createText("sample-text", text || "(empty)");
    Object.assign(tile, { designReference, warnings });
    Object.assign(tile.button, { disabled: Boolean(error), ariaBusy: false });
    tile.button.replaceChildren(tile.label, content);
    // Output without markup is plain text by design, so its lack of an SVG is not reported.
    tile.caption.textContent = problem && /<[a-z]/i.test(text) && !problem.includes("no SVG") ? problem : caption;
    const allWarnings = new Set(this.#tiles.flatMap((otherTile) => otherTile.warnings));
    findElement("#picture-warnings").hidden = !allWarnings.size;
    findElement("#picture-warnings").replaceChildren(
      ...[...allWarnings].map((warning) => createElement("li", {}, warning)),
    );
  }
}

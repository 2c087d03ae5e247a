// Selects one subtree of a design. An invisible copy of the SVG overlays the image, and the elements of the
// highlighted subtree are made visible. `data-part` attributes give each element's subtree index.

import { sendRequest } from "../shared/api.js";
import { createElement, findElement, findElements } from "../shared/dom.js";

const SHAPE_SELECTOR = "path, rect, circle, ellipse, line, polyline, polygon, text, use, image";
const DEFINITION_SELECTOR = "defs, symbol, pattern, mask, clipPath, marker";
const ROOT_SUBTREE = 0;
const CORNER_FRACTIONS = [0.02, 0.98].flatMap((x) => [0.02, 0.98].map((y) => [x, y]));
const OVERLAY_STYLE = `
  :host > svg { display: block; width: 100% !important; height: 100% !important; }
  svg { visibility: hidden; pointer-events: painted; }
  .highlighted, pattern, mask, clipPath, marker { visibility: visible; }
  svg :not(.highlighted) { filter: none !important; }`;

/** The overlay and slider that select a subtree by pointer or keyboard. */
export class SubtreePicker {
  #overlay = findElement("#subtree-overlay");
  #shadowRoot = this.#overlay.attachShadow({ mode: "open" });
  #form = findElement("#subtree-picker");
  #slider = findElement("#subtree-slider");
  #shapesBySubtree = new Map();
  #subtreeByShape = new Map();
  #highlightedSubtree;

  /** `onSelect` receives the index of the subtree to resample. */
  constructor(onSelect) {
    this.#overlay.onpointermove = (event) => {
      if (event.pointerType === "mouse") this.#highlightSubtree(this.#findSubtreeAt(event));
    };
    // Touch input has no hover, so the first tap only highlights the subtree.
    this.#overlay.onclick = (event) => {
      event.preventDefault();
      const subtreeIndex = this.#findSubtreeAt(event);
      if (subtreeIndex === this.#highlightedSubtree) onSelect(subtreeIndex);
      else this.#highlightSubtree(subtreeIndex);
    };
    this.#slider.oninput = () => this.#highlightSubtree([...this.#shapesBySubtree.keys()][this.#slider.value]);
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      onSelect(this.#highlightedSubtree ?? ROOT_SUBTREE);
    };
  }

  /** Returns the root element of `design`'s SVG, with `data-part` attributes. */
  async fetchAnnotatedSvg(design) {
    const response = await sendRequest("GET", `/designs/${design.id}/parts.svg`);
    return new DOMParser().parseFromString(await response.text(), "image/svg+xml").documentElement;
  }

  /** Shows the picker over the image, for the `svg` from `fetchAnnotatedSvg`. */
  open(svg) {
    this.#shadowRoot.replaceChildren(createElement("style", {}, OVERLAY_STYLE), svg);
    const shapes = findElements(SHAPE_SELECTOR, svg).filter((shape) => !shape.closest(DEFINITION_SELECTOR));
    this.#subtreeByShape = new Map(shapes.map((shape) => [shape, this.#findShapeSubtree(shape, svg)]));
    const groups = Map.groupBy(shapes, (shape) => this.#subtreeByShape.get(shape));
    groups.delete(ROOT_SUBTREE);
    this.#shapesBySubtree = new Map([[ROOT_SUBTREE, shapes], ...groups]);
    this.#slider.max = this.#shapesBySubtree.size - 1;
    this.#overlay.hidden = this.#form.hidden = false;
    this.#highlightSubtree(groups.keys().next().value ?? ROOT_SUBTREE);
    this.#slider.focus({ preventScroll: true });
    this.#overlay.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.#overlay.hidden = this.#form.hidden = true;
    this.#shadowRoot.replaceChildren();
    this.#highlightedSubtree = undefined;
  }

  /** Returns the subtree index of `shape`, or if it has none, that of the gradient, pattern or motif it references. */
  #findShapeSubtree(shape, svg) {
    const getSubtreeIndex = (node) => Number(node?.closest("[data-part]")?.dataset.part ?? ROOT_SUBTREE);
    const id = (shape.href?.baseVal || shape.getAttribute("fill"))?.match(/^(?:url\()?#([^)]+)/)?.[1];
    const subtreeIndexes = [getSubtreeIndex(shape), getSubtreeIndex(id && this.#shadowRoot.getElementById(id))];
    return (
      subtreeIndexes.find((subtreeIndex) => subtreeIndex !== ROOT_SUBTREE && subtreeIndex !== getSubtreeIndex(svg)) ??
      ROOT_SUBTREE
    );
  }

  /** Returns the subtree at the pointer. Shapes that cover the whole canvas, such as grain, are the last choice. */
  #findSubtreeAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#overlay.getBoundingClientRect();
    const findShapesAt = (x, y) =>
      this.#shadowRoot.elementsFromPoint(x, y).filter((shape) => this.#subtreeByShape.get(shape));
    const shapesByCorner = CORNER_FRACTIONS.map(([x, y]) => findShapesAt(left + x * width, top + y * height));
    const shapes = findShapesAt(clientX, clientY);
    const hitShape =
      shapes.find((shape) => !shapesByCorner.every((corner) => corner.includes(shape))) ??
      shapes.find((shape) => !shape.hasAttribute("filter"));
    return this.#subtreeByShape.get(hitShape) ?? ROOT_SUBTREE;
  }

  #highlightSubtree(subtreeIndex) {
    if (subtreeIndex === this.#highlightedSubtree) return;
    this.#highlightedSubtree = subtreeIndex;
    for (const node of findElements(".highlighted", this.#shadowRoot)) node.classList.remove("highlighted");
    // Resampling a group also resamples its descendants.
    const subtreeElements =
      subtreeIndex === ROOT_SUBTREE ? [] : findElements(`[data-part="${subtreeIndex}"]`, this.#shadowRoot);
    for (const node of [...this.#shapesBySubtree.get(subtreeIndex), ...subtreeElements]) {
      node.classList.add("highlighted");
    }
    const sliderIndex = [...this.#shapesBySubtree.keys()].indexOf(subtreeIndex);
    this.#slider.value = sliderIndex;
    this.#slider.ariaValueText = sliderIndex ? `Part ${sliderIndex} of ${this.#slider.max}` : "The whole design";
    findElement("#subtree-label").textContent = this.#slider.ariaValueText;
  }
}

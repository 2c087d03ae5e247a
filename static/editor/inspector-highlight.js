// Highlights elements of a design. An invisible copy of the SVG overlays the dimmed image, and the highlighted
// elements are made visible.

import { createElement, findElement, findElements } from "../shared/dom.js";
import { showSvg } from "../shared/files.js";

const DEFINITION_SELECTOR = "defs, symbol, pattern, mask, clipPath, marker, linearGradient, radialGradient, filter";
const RENDERED_SELECTOR = "g, svg, path, rect, circle, ellipse, line, polyline, polygon, text, tspan, use, image";
const OVERLAY_STYLE = `
  :host > svg { display: block; width: 100% !important; height: 100% !important; }
  :host > svg { visibility: hidden; pointer-events: painted; }
  .highlighted, pattern, mask, clipPath, marker { visibility: visible; }
  [filter]:not(.highlighted, .highlighted *, :has(.highlighted)) { filter: none !important; }`;

/** The inspected image and its highlight layer. */
export class Highlighter {
  #frame = findElement("#design-frame");
  #image = findElement("img", this.#frame);
  #shadowRoot = findElement("#highlight-layer").attachShadow({ mode: "open" });
  #elementsByNumber = new Map();
  #referrersById = new Map();
  #highlightedElements = [];

  /** `onClick` receives the `data-element` number of the clicked element. */
  constructor(onClick) {
    this.#shadowRoot.addEventListener("click", ({ clientX, clientY }) => {
      const shapes = this.#shadowRoot.elementsFromPoint(clientX, clientY).filter((shape) => shape.dataset.element);
      const getArea = (shape) => shape.getBoundingClientRect().width * shape.getBoundingClientRect().height;
      // Prefer a shape that does not cover the whole frame, as grain does.
      const clickedShape = shapes.find((shape) => getArea(shape) < 0.95 * getArea(this.#frame)) ?? shapes[0];
      if (clickedShape) onClick(+clickedShape.dataset.element);
    });
  }

  /** Shows `svgText` and indexes its elements and references. Hides the frame if `svgText` is null. */
  showSvg(svgText) {
    this.#frame.hidden = this.#image.hidden = !svgText;
    this.#elementsByNumber = new Map();
    this.#referrersById = new Map();
    this.highlightElements([]);
    if (!svgText) return;
    showSvg(this.#image, svgText);
    const svg = new DOMParser().parseFromString(svgText, "image/svg+xml").documentElement;
    this.#frame.style.setProperty("--aspect", svg.getAttribute("width") / svg.getAttribute("height"));
    this.#shadowRoot.replaceChildren(createElement("style", {}, OVERLAY_STYLE), svg);
    for (const node of findElements("[data-element]", this.#shadowRoot)) {
      this.#elementsByNumber.set(+node.dataset.element, node);
    }
    for (const node of findElements("svg, svg *", this.#shadowRoot)) {
      for (const { name, value } of node.attributes) {
        const id = value.match(name.endsWith("href") ? /^#(.+)/ : /url\(#([^)]+)/)?.[1];
        if (id) this.#referrersById.get(id)?.push(node) ?? this.#referrersById.set(id, [node]);
      }
    }
  }

  /**
   * Highlights the elements with `elementNumbers`. For a gradient, pattern or other definition, highlights the
   * elements that reference it.
   */
  highlightElements(elementNumbers) {
    for (const node of this.#highlightedElements) node.classList.remove("highlighted");
    const affectedElements = new Set(
      elementNumbers.map((number) => this.#elementsByNumber.get(number)).filter(Boolean),
    );
    const visitedElements = new Set();
    for (const node of affectedElements) {
      // For an animation element, highlight the parent that it animates.
      if (!node.matches(`${RENDERED_SELECTOR}, ${DEFINITION_SELECTOR}`) && !node.closest(DEFINITION_SELECTOR)) {
        affectedElements.add(node.parentElement);
      }
      for (let ancestor = node; ancestor && !visitedElements.has(ancestor); ancestor = ancestor.parentElement) {
        visitedElements.add(ancestor);
        for (const referrer of this.#referrersById.get(ancestor.id) ?? []) affectedElements.add(referrer);
      }
    }
    this.#highlightedElements = [...affectedElements].filter(
      (node) => node.matches(RENDERED_SELECTOR) && !node.closest(DEFINITION_SELECTOR),
    );
    for (const node of this.#highlightedElements) node.classList.add("highlighted");
    this.#frame.classList.toggle("dimmed", this.#highlightedElements.length > 0);
  }
}

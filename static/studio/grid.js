// The grid of a generation's designs. Tiles are reused between generations, which preserves focus and hover.

import { getPictureUrl } from "../shared/designs.js";
import { cloneTemplate, createElement, findElement } from "../shared/dom.js";

const GAP_PX = 12; // as in grid.css
const CAPTION_HEIGHT_PX = 24;
const SHORTCUT_SELECTORS = { m: ".mark", f: ".favourite", v: ".view" };

const DIM_DELAY_MS = 400; // a faster response shows no loading state
// How long each event's target must stay the same before `onHover` is called. "pointerover" is not used, because it
// also fires when an image appears under a stationary pointer.
const HOVER_DELAYS_MS = { pointermove: 40, focusin: 40, pointerdown: 0 };

/** Creates the <img> of design `id`. If the response included its `svg`, no request is needed. */
function createImage(id, svg) {
  const src = svg ? `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}` : getPictureUrl(id);
  const image = createElement("img", { src, alt: "", className: "checkerboard", draggable: false });
  image.dataset.design = id;
  return image;
}

/** The `#grid` of tiles, with its pointer and keyboard handling. */
export class DesignGrid {
  #dimTimer;
  #hoverTimer;
  #hoveredPicture;
  #container = findElement("#grid-container");
  #list = findElement("#grid");
  #imagesById = new Map();
  #designs = [];

  /** Each callback receives the index of a design. */
  constructor({ onClick, onMark, onFavourite, onView, onHover }) {
    const handlersByClass = { picture: onClick, mark: onMark, favourite: onFavourite, view: onView };
    this.#list.onclick = (event) => {
      const button = event.target.closest("button");
      if (button) handlersByClass[button.className](this.#getTileIndex(button), event);
    };
    for (const [type, delayMs] of Object.entries(HOVER_DELAYS_MS)) {
      this.#list.addEventListener(type, ({ target }) =>
        this.#setHoveredPicture(target.closest(".picture"), onHover, delayMs),
      );
    }
    this.#list.onpointerleave = () => this.#setHoveredPicture(null);
    this.#list.onkeydown = (event) => this.#handleKeyDown(event);
    new ResizeObserver(() => this.#updateLayout()).observe(this.#container);
  }

  /** Fetches and decodes a generation's images, so that `renderGeneration` replaces them all in one frame. */
  async preloadImages({ designs, pictures }) {
    this.#imagesById = new Map(
      designs.map(({ id }) => [id, this.#imagesById.get(id) ?? createImage(id, pictures[id])]),
    );
    await Promise.allSettled([...this.#imagesById.values()].map((image) => image.decode()));
  }

  /** Shows a generation, with the designs at `markedIndexes` (a Set) marked. */
  renderGeneration({ id, designs, picks: selectedIds }, markedIndexes) {
    const tiles = this.#list.children;
    while (tiles.length > designs.length) this.#list.lastChild.remove();
    while (tiles.length < designs.length) this.#list.append(cloneTemplate("tile"));
    designs.forEach((design, index) => {
      const isParent = selectedIds.includes(design.id);
      this.#renderTile(
        tiles[index],
        design,
        `design ${index + 1}`,
        isParent,
        markedIndexes.has(index),
        markedIndexes.size,
      );
    });
    this.#designs = designs;
    this.#setHoveredPicture(null);
    this.#list.dataset.generation = id;
    this.#list.classList.toggle("marking", markedIndexes.size > 0);
    this.#updateLayout();
  }

  focusTile(index) {
    this.#list.children[index]?.querySelector(".picture").focus();
  }

  /** Dims all tiles but those at `parentIndexes` while the next generation loads. Null ends the loading state. */
  setLoading(parentIndexes) {
    // A timer is used because a delayed CSS transition would repaint every image immediately.
    clearTimeout(this.#dimTimer);
    this.#list.classList.remove("loading");
    if (parentIndexes) this.#dimTimer = setTimeout(() => this.#list.classList.add("loading"), DIM_DELAY_MS);
    this.#list.ariaBusy = parentIndexes !== null;
    [...this.#list.children].forEach((tile, index) => {
      tile.classList.toggle("pending-parent", parentIndexes?.includes(index) ?? false);
    });
  }

  #renderTile(tile, design, label, isParent, isMarked, isMarking) {
    const [button, image] = [findElement(".picture", tile), this.#imagesById.get(design.id)];
    if (image && button.firstChild !== image) button.replaceChildren(image);
    button.ariaLabel = `${isMarking ? "Mark or unmark" : "Breed from"} ${label}${isParent ? ", your pick" : ""}`;
    tile.style.setProperty("--aspect", design.width / design.height);
    tile.classList.toggle("parent", isParent);
    Object.assign(findElement(".mark", tile), { ariaLabel: `Mark ${label}`, ariaPressed: isMarked });
    Object.assign(findElement(".favourite", tile), { ariaLabel: `Favourite ${label}`, ariaPressed: design.favourite });
    findElement(".view", tile).ariaLabel = `View and export ${label}`;
    Object.assign(findElement(".caption", tile), { textContent: design.caption, title: design.caption });
  }

  /** Sets the column count that makes the tiles largest while all of them fit in the container. */
  #updateLayout() {
    const designs = this.#designs;
    if (!designs.length) return;
    const aspect = Math.min(...designs.map(({ width, height }) => width / height));
    const captionHeight = designs.some(({ caption }) => caption) ? CAPTION_HEIGHT_PX : 0;
    const { clientWidth, clientHeight } = this.#container;
    const layouts = designs.map((_, index) => {
      const [columns, rows] = [index + 1, Math.ceil(designs.length / (index + 1))];
      const maxWidth = (clientWidth + GAP_PX) / columns - GAP_PX;
      const maxHeight = (clientHeight + GAP_PX) / rows - GAP_PX - captionHeight;
      const occupancy = designs.length / (columns * rows); // penalises an incomplete last row
      return { columns, width: Math.min(maxWidth, maxHeight * aspect), occupancy };
    });
    const [bestLayout] = layouts.sort((a, b) => b.width * b.occupancy - a.width * a.occupancy);
    this.#list.style.setProperty("--columns", bestLayout.columns);
    this.#list.style.setProperty("--width", `${Math.floor(bestLayout.width)}px`);
  }

  #setHoveredPicture(picture, onHover, delayMs) {
    if (picture === this.#hoveredPicture) return;
    this.#hoveredPicture = picture;
    clearTimeout(this.#hoverTimer);
    if (!picture) return;
    // Chromium defers even a zero-delay timer at the start of a touch.
    if (delayMs) this.#hoverTimer = setTimeout(onHover, delayMs, this.#getTileIndex(picture));
    else onHover(this.#getTileIndex(picture));
  }

  #getTileIndex(node) {
    return [...this.#list.children].indexOf(node.closest(".tile"));
  }

  #handleKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const columns = getComputedStyle(this.#list).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const shortcutSelector = SHORTCUT_SELECTORS[event.key.toLowerCase()];
    if (step) this.focusTile(this.#getTileIndex(event.target) + step);
    if (shortcutSelector) findElement(shortcutSelector, event.target.closest(".tile")).click();
    if (step || shortcutSelector || (event.key === "Enter" && event.repeat)) event.preventDefault();
  }
}

// The inspector's virtualised list, which shows derivation nodes as a tree or choices in codon order. Only the rows in
// the viewport are in the DOM.

import { createElement, findElement } from "../shared/dom.js";

const OVERSCAN_ROW_COUNT = 6;
const MAX_INITIAL_ROW_COUNT = 60; // the tree starts with as many levels expanded as fit in this many rows
const MAX_INDENT_DEPTH = 16;

export const isChoice = (node) => node.position !== undefined;
export const formatChoice = ({ position, count: optionCount, meaning }, codons) =>
  `${codons[position]} mod ${optionCount} = ${codons[position] % optionCount}, ${meaning}`;
export const getNodeTitle = ({ kind, rule }) => (kind === "turn" ? "repeat" : rule);

/** The `#nodes` list, with its selection and expansion state. */
export class VirtualList {
  selectedIndex;
  #viewport = findElement("#nodes");
  #content = createElement("div", { role: "none" });
  #nodes = [];
  #codons = [];
  #expandedIndexes = new Set();
  #listedIndexes = []; // the node index of each row
  #isTreeView = true;
  #onSelect;

  /** Both callbacks receive a node index. `onHover` receives undefined when the pointer leaves the rows. */
  constructor({ onHover, onSelect }) {
    const viewport = this.#viewport;
    const getEventIndex = (event) => event.target.closest("[data-index]")?.dataset.index;
    this.#onSelect = onSelect;
    viewport.append(this.#content);
    viewport.onscroll = () => this.#renderRows();
    new ResizeObserver(() => this.#renderRows()).observe(viewport);
    viewport.onpointermove = (event) => onHover(getEventIndex(event) && +getEventIndex(event));
    viewport.onpointerleave = () => onHover();
    viewport.onclick = (event) => {
      if (!getEventIndex(event)) return;
      const index = +getEventIndex(event);
      if (
        index === this.selectedIndex ||
        event.target.matches(".disclosure-icon") ||
        !this.#expandedIndexes.has(index)
      ) {
        this.#toggleExpanded(index);
      }
      this.selectNode(index);
    };
    viewport.onkeydown = (event) => this.#handleKeyDown(event);
  }

  /**
   * Shows `nodes`, which are in preorder. If `isEdit`, expanded nodes stay expanded: indexes up to the selected node
   * are unchanged, and later ones shift by the change in node count.
   */
  setNodes(nodes, codons, isEdit) {
    const indexShift = nodes.length - this.#nodes.length;
    [this.#nodes, this.#codons] = [nodes, codons];
    const ancestorIndexes = [];
    const countsByDepth = [];
    nodes.forEach((node, index) => {
      ancestorIndexes[node.depth] = index;
      node.parent = ancestorIndexes[node.depth - 1];
      countsByDepth[node.depth] = (countsByDepth[node.depth] ?? 0) + 1;
    });
    if (isEdit) {
      this.#expandedIndexes = new Set(
        [...this.#expandedIndexes].map((index) => (index > this.selectedIndex ? index + indexShift : index)),
      );
      if (!nodes[this.selectedIndex]) this.selectedIndex = undefined;
    } else {
      let depth = 1;
      for (let rowCount = 1 + countsByDepth[1]; (rowCount += countsByDepth[depth + 1]) <= MAX_INITIAL_ROW_COUNT;) {
        depth++;
      }
      this.#expandedIndexes = new Set([...nodes.keys()].filter((index) => nodes[index].depth < depth));
      this.selectedIndex = undefined;
      this.#viewport.scrollTop = 0;
    }
    this.#updateListedIndexes();
  }

  setTreeView(isTreeView) {
    this.#isTreeView = isTreeView;
    this.#updateListedIndexes();
    if (this.selectedIndex !== undefined) this.#revealSelection();
  }

  selectNode(index) {
    this.selectedIndex = index;
    this.#revealSelection();
    this.#onSelect(index);
  }

  /** Expands the selected node's ancestors and scrolls it into view. */
  #revealSelection() {
    if (this.#isTreeView && !this.#listedIndexes.includes(this.selectedIndex)) {
      for (
        let ancestorIndex = this.#nodes[this.selectedIndex].parent;
        ancestorIndex !== undefined;
        ancestorIndex = this.#nodes[ancestorIndex].parent
      ) {
        this.#expandedIndexes.add(ancestorIndex);
      }
      this.#updateListedIndexes();
    }
    const [viewport, rowHeight] = [this.#viewport, this.#rowHeight];
    const top = this.#listedIndexes.indexOf(this.selectedIndex) * rowHeight;
    if (top >= 0) {
      viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, top + rowHeight - viewport.clientHeight));
    }
    this.#renderRows();
  }

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.#viewport).lineHeight);
  }

  #hasChildren(index) {
    return this.#nodes[index + 1]?.parent === index;
  }

  #toggleExpanded(index) {
    if (!this.#expandedIndexes.delete(index)) this.#expandedIndexes.add(index);
    this.#updateListedIndexes();
  }

  #handleKeyDown(event) {
    const rowIndex = this.#listedIndexes.indexOf(this.selectedIndex);
    const pageRowCount = Math.floor(this.#viewport.clientHeight / this.#rowHeight);
    const lastRowIndex = this.#listedIndexes.length - 1;
    const keyOffsets = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRowCount,
      PageUp: -pageRowCount,
      Home: -Infinity,
      End: Infinity,
    };
    const moveSelection = (offset) =>
      lastRowIndex >= 0 && this.selectNode(this.#listedIndexes[Math.max(0, Math.min(lastRowIndex, rowIndex + offset))]);
    const [index, node] = [this.selectedIndex, this.#nodes[this.selectedIndex]];
    const isExpanded = this.#expandedIndexes.has(index) && this.#hasChildren(index);
    if (event.key in keyOffsets) moveSelection(keyOffsets[event.key]);
    else if (rowIndex < 0) return;
    else if (event.key === "Enter" && isChoice(node)) findElement("#codon").select();
    else if (!this.#isTreeView) return;
    else if (event.key === "Enter" || event.key === " ") this.#toggleExpanded(index);
    else if (event.key === "ArrowRight") isExpanded ? moveSelection(1) : this.#toggleExpanded(index);
    else if (event.key === "ArrowLeft") {
      isExpanded ? this.#toggleExpanded(index) : this.selectNode(node.parent ?? index);
    } else return;
    event.preventDefault();
  }

  #updateListedIndexes() {
    const nodes = this.#nodes;
    let collapsedDepth = Infinity;
    this.#listedIndexes = [...nodes.keys()].filter((index) => {
      if (!this.#isTreeView) return isChoice(nodes[index]);
      if (nodes[index].depth > collapsedDepth) return false;
      collapsedDepth = this.#expandedIndexes.has(index) ? Infinity : nodes[index].depth;
      return true;
    });
    if (!this.#isTreeView) this.#listedIndexes.sort((left, right) => nodes[left].position - nodes[right].position);
    this.#renderRows();
  }

  #renderRows() {
    const [viewport, rowHeight] = [this.#viewport, this.#rowHeight];
    this.#content.style.height = `${this.#listedIndexes.length * rowHeight}px`;
    const firstRowIndex = Math.max(0, Math.floor(viewport.scrollTop / rowHeight) - OVERSCAN_ROW_COUNT);
    const renderedIndexes = this.#listedIndexes.slice(
      firstRowIndex,
      firstRowIndex + Math.ceil(viewport.clientHeight / rowHeight) + 2 * OVERSCAN_ROW_COUNT,
    );
    this.#content.style.paddingTop = `${firstRowIndex * rowHeight}px`;
    this.#content.replaceChildren(...renderedIndexes.map((index) => this.#createRow(index)));
    if (renderedIndexes.includes(this.selectedIndex)) {
      viewport.setAttribute("aria-activedescendant", `node-${this.selectedIndex}`);
    } else viewport.removeAttribute("aria-activedescendant");
  }

  #createRow(index) {
    const node = this.#nodes[index];
    const depth = this.#isTreeView ? node.depth : 0;
    const createSpan = (className, text) => createElement("span", { className }, text);
    const cells = isChoice(node)
      ? [
          createSpan("position", `#${node.position}`),
          !this.#isTreeView && createSpan("rule", node.rule),
          createSpan("choice", formatChoice(node, this.#codons)),
        ]
      : [
          createSpan("disclosure-icon"),
          createSpan(`rule ${node.kind}`, getNodeTitle(node)),
          createSpan("muted", node.value),
        ];
    const ariaProperties = { role: "treeitem", ariaLevel: depth + 1, ariaSelected: index === this.selectedIndex };
    const row = createElement("div", { id: `node-${index}`, ...ariaProperties }, ...cells);
    if (this.#hasChildren(index)) row.ariaExpanded = this.#expandedIndexes.has(index);
    row.dataset.index = index;
    row.style.setProperty("--depth", Math.min(depth, MAX_INDENT_DEPTH));
    return row;
  }
}

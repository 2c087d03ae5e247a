// The inspector: shows a design beside its derivation tree, and edits its codons.

import { postResource, sendRequest } from "../shared/api.js";
import { findElement, findElements } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { runWithFeedback } from "../shared/notifications.js";
import { Highlighter } from "./inspector-highlight.js";
import { formatChoice, getNodeTitle, isChoice, VirtualList } from "./virtual-list.js";

const HOVER_DELAY_MS = 80; // before a node's dependent elements are requested
const MAX_CODON = 2 ** 32 - 1;
const HINT = "Point at a node to light its part of the picture, or click the picture. Select a codon to edit it.";

/** Controls templates/editor/inspector.html. */
export class Inspector {
  #highlighter = new Highlighter((elementNumber) => this.#selectSourceNode(elementNumber));
  #nodeList = new VirtualList({
    onHover: (index) => this.#highlightNode(index ?? this.#nodeList.selectedIndex),
    onSelect: () => this.#handleSelection(),
  });
  #codonInput = findElement("#codon");
  #remainderSlider = findElement("#remainder");
  #designReference;
  #fileStem;
  #inspection; // the displayed response of POST /inspections
  #undoStack = []; // the codons before each edit
  #activeEdit; // for consecutive edits of one codon: its position, and the codons before the first
  #selectedPosition;
  #pendingRequest;
  #isLoading = false;
  #highlightedIndex;
  #hoverTimer;

  constructor() {
    const viewButtons = findElements("[data-view]");
    for (const button of viewButtons) {
      button.onclick = () => {
        for (const viewButton of viewButtons) viewButton.ariaPressed = viewButton === button;
        this.#nodeList.setTreeView(button.dataset.view === "tree");
      };
    }
    this.#codonInput.oninput = () => this.#codonInput.validity.valid && this.#editCodon(this.#codonInput.valueAsNumber);
    this.#remainderSlider.oninput = () => {
      const { position, count: optionCount } = this.#inspection.nodes[this.#nodeList.selectedIndex];
      const codon = this.#inspection.codons[position];
      const newCodon = codon - (codon % optionCount) + this.#remainderSlider.valueAsNumber;
      this.#editCodon(newCodon > MAX_CODON ? newCodon - optionCount : newCodon);
    };
    findElement("#codon-form").onsubmit = (event) => event.preventDefault();
    findElement("#undo-codon").onclick = () => {
      this.#activeEdit = null;
      if (this.#undoStack.length) {
        this.#loadInspection({ ...this.#designReference, codons: this.#undoStack.pop() }, true);
      }
    };
    findElement("#download-inspected").onclick = () =>
      runWithFeedback(async () => {
        const response = await sendRequest("POST", "/inspections/picture.svg", this.#currentReference);
        saveFile(await response.blob(), `${this.#fileStem}.svg`);
      });
    findElement("#breed-inspected").onclick = () =>
      runWithFeedback(async () => {
        const design = await postResource("/inspections/design", this.#currentReference);
        location.assign(`/lineages/${(await postResource("/lineages", { design: design.id })).id}`);
      }, "Growing the first designs…");
  }

  /** Inspects `designReference`, a body for POST /inspections. `fileStem` names the downloaded SVG. */
  open(designReference, fileStem) {
    const { seed: _, ...referenceWithoutSeed } = designReference;
    this.#designReference = referenceWithoutSeed;
    this.#fileStem = fileStem;
    this.#undoStack = [];
    this.#activeEdit = null;
    this.#renderInspection({ svg: null, text: "", caption: "", notes: [], codons: [], nodes: [] });
    this.#loadInspection(designReference, false);
  }

  get #currentReference() {
    return { ...this.#designReference, codons: this.#inspection.codons };
  }

  /**
   * Sets the selected codon to `codon`. Consecutive edits all apply to the same original codons, so an intermediate
   * slider value discards no other choice.
   */
  #editCodon(codon) {
    const { position } = this.#inspection.nodes[this.#nodeList.selectedIndex];
    if (this.#activeEdit?.position !== position) {
      this.#activeEdit = { position, codons: this.#inspection.codons };
      this.#undoStack.push(this.#inspection.codons);
    }
    const edit = { position, codon, keep_rest: findElement("#keep-other-choices").checked };
    this.#loadInspection({ ...this.#designReference, codons: this.#activeEdit.codons, edit }, true);
  }

  /** Requests and renders the inspection of `body`. While a request is in flight, only the latest `body` is queued. */
  async #loadInspection(body, isEdit) {
    this.#pendingRequest = { body, isEdit };
    if (this.#isLoading) return;
    this.#isLoading = findElement("#inspector").ariaBusy = true;
    while (this.#pendingRequest) {
      const [request, designReference] = [this.#pendingRequest, this.#designReference];
      this.#pendingRequest = null;
      const inspection = await runWithFeedback(() => postResource("/inspections", request.body), "Reading the design…");
      if (inspection && designReference === this.#designReference) this.#renderInspection(inspection, request.isEdit);
    }
    this.#isLoading = findElement("#inspector").ariaBusy = false;
  }

  #renderInspection(inspection, isEdit) {
    const { svg, text, caption, notes: warnings, problem, codons, nodes } = (this.#inspection = inspection);
    this.#highlighter.showSvg(svg);
    Object.assign(findElement("#design-text"), { hidden: !text, textContent: text });
    findElement("#design-messages").textContent = [caption, problem, ...warnings].filter(Boolean).join(" ");
    findElement("#breed-inspected").disabled = findElement("#download-inspected").disabled = !svg;
    findElement("#undo-codon").ariaDisabled = !this.#undoStack.length;
    findElement("#node-count").textContent = nodes.length ? `${codons.length.toLocaleString()} codons` : "";
    this.#nodeList.setNodes(nodes, codons, isEdit);
    // Values are children of the root in order of first use, so an edit can change the edited node's index.
    const editedNodeIndex = nodes.findIndex((node) => isChoice(node) && node.position === this.#activeEdit?.position);
    if (editedNodeIndex >= 0 && this.#selectedPosition === this.#activeEdit.position) {
      this.#nodeList.selectedIndex = editedNodeIndex;
    }
    this.#renderSelection();
    this.#highlightedIndex = null;
    this.#highlightNode(undefined); // clear the highlight, so that the whole change is visible
  }

  #handleSelection() {
    this.#selectedPosition = this.#inspection.nodes[this.#nodeList.selectedIndex].position;
    this.#renderSelection();
    this.#highlightNode(this.#nodeList.selectedIndex);
  }

  #renderSelection() {
    const { nodes, codons } = this.#inspection;
    const node = nodes[this.#nodeList.selectedIndex];
    const isEditable = node && isChoice(node);
    findElement("#codon-form").hidden = !isEditable;
    let description = node ? `${getNodeTitle(node)}: ${node.value}` : HINT;
    if (isEditable) {
      const codon = codons[node.position];
      description = `Codon ${node.position}, in ${node.rule}: ${formatChoice(node, codons)}`;
      this.#remainderSlider.max = node.count - 1;
      const hasFocus = (input) => document.activeElement === input;
      if (!hasFocus(this.#codonInput)) this.#codonInput.value = codon;
      if (!hasFocus(this.#remainderSlider)) this.#remainderSlider.value = codon % node.count;
    }
    findElement("#selection-description").textContent = description;
  }

  /** Highlights the elements that node `index` generated, or else requests and highlights those that depend on it. */
  #highlightNode(index) {
    if (index === this.#highlightedIndex) return;
    this.#highlightedIndex = index;
    clearTimeout(this.#hoverTimer);
    const inspection = this.#inspection;
    const node = inspection.nodes[index];
    const [first, end] = node?.elements ?? [0, 0];
    this.#highlighter.highlightElements(
      node?.dependentElements ?? Array.from({ length: end - first }, (_, offset) => first + offset),
    );
    if (!node || node.elements || node.dependentElements || !inspection.svg) return;
    this.#hoverTimer = setTimeout(async () => {
      const response = await postResource("/inspections/reach", { ...this.#currentReference, node: index }).catch(
        () => null,
      );
      node.dependentElements = response?.elements;
      if (response && inspection === this.#inspection && index === this.#highlightedIndex) {
        this.#highlighter.highlightElements(node.dependentElements);
      }
    }, HOVER_DELAY_MS);
  }

  /** Selects the deepest node whose output contains element `elementNumber`. */
  #selectSourceNode(elementNumber) {
    const containsElement = ({ elements: [first, end] = [], value }) =>
      first <= elementNumber && elementNumber < end && value?.includes("<");
    const index = this.#inspection.nodes.findLastIndex(containsElement);
    findElement("[data-view=tree]").click();
    this.#nodeList.selectNode(Math.max(index, 0));
  }
}

// A row of colour pickers that edits the comma-separated colour list in a text input.

import { createElement, findElement, findElements } from "./dom.js";

const DEFAULT_COLOURS = ["#1d3557", "#f0784a", "#f6efe2", "#58b789", "#f2c14e"];

/** Keeps a row of colour inputs in step with a text input. */
export class ColourListInput {
  #textInput;
  #container;
  #addButton;

  /** `textInput` holds the value. Its parent must contain a `.swatches` element with an add button. */
  constructor(textInput) {
    this.#textInput = textInput;
    this.#container = findElement(".swatches", textInput.parentNode);
    this.#addButton = findElement("button", this.#container);
    this.#addButton.onclick = () => {
      const colours = this.#getColours();
      this.setColours([...colours, DEFAULT_COLOURS.find((colour) => !colours.includes(colour)) ?? DEFAULT_COLOURS[0]]);
      this.#updateTextInput();
    };
  }

  /** Shows one picker for each hex colour in `colours`, without changing the text input. */
  setColours(colours) {
    // Replacing a colour input would close the browser's picker while it is open.
    if (String(colours) === String(this.#getColours())) return;
    for (const swatch of findElements(".swatch", this.#container)) swatch.remove();
    this.#addButton.before(...colours.map((colour, index) => this.#createSwatch(colour, index + 1)));
  }

  #createSwatch(value, number) {
    const colourInput = createElement("input", { type: "color", value, ariaLabel: `Colour ${number}` });
    const removeButton = createElement("button", { type: "button", ariaLabel: `Remove colour ${number}` }, "×");
    const swatch = createElement("span", { className: "swatch" }, colourInput, removeButton);
    colourInput.onchange = () => this.#updateTextInput();
    removeButton.onclick = () => {
      swatch.remove();
      this.#addButton.focus();
      this.#updateTextInput();
    };
    return swatch;
  }

  #getColours() {
    return findElements("input", this.#container).map((colourInput) => colourInput.value);
  }

  #updateTextInput() {
    this.#textInput.value = this.#getColours().join(", ");
    this.#textInput.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

// The controls for the next generation's mutation strength and locked traits.

import { findElement, findElements } from "../shared/dom.js";

const strengthSlider = findElement("#strength");
const lockButtons = findElements("[data-trait]");

/** Returns the controls' values as the `strength` and `locks` fields of a breed request. */
export function readVariation() {
  const pressedButtons = lockButtons.filter((button) => button.ariaPressed === "true");
  return { strength: strengthSlider.valueAsNumber, locks: pressedButtons.map((button) => button.dataset.trait) };
}

/** Sets the controls from `variation`, and calls `onChange` whenever the user changes one. */
export function initialiseVariationForm(variation, onChange) {
  strengthSlider.value = variation.strength;
  strengthSlider.oninput = onChange;
  for (const button of lockButtons) {
    button.ariaPressed = variation.locks.includes(button.dataset.trait);
    button.onclick = () => {
      button.ariaPressed = button.ariaPressed === "false";
      onChange();
    };
  }
}

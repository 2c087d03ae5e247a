// The studio's use of the parameter form: groups the fields, offers size presets, and tracks unsent changes.

import { findElement, findElements } from "../shared/dom.js";
import { ParameterForm } from "../shared/parameter-form.js";

const DEBOUNCE_MS = 350;
const SIZE_NAMES = ["width", "height"];
const GROUPS_BY_NAME = new Map([
  ["headline", "text"],
  ["subtitle", "text"],
  ["colours", "colour"],
  ["transparent", "colour"],
]);

const isSizeField = ({ parameter, widget }) => SIZE_NAMES.includes(parameter.name) && widget === "number";

// A partly typed number or colour is a different value, so only free text is applied while it is typed.
const isFreeText = (field) => field.widget === "textarea";

/** Shows a design's parameter values, and collects the user's changes for submission. */
export class ParameterPanel {
  /** The field values that the displayed designs do not reflect yet, by parameter name. */
  unsentValues = {};
  #pendingNames = new Set(); // the keys of unsentValues that the server has not rejected
  #presetButtons = findElements(".presets button");
  #form;
  #callbacks;
  #commitTimer;

  /**
   * Creates a field for each of `parameters`, and restores `unsentValues` into them.
   * `onEdit` is called on every keystroke, and `onCommit` when the changes should be submitted.
   */
  constructor(parameters, unsentValues, { onEdit, onCommit }) {
    this.#callbacks = { onEdit, onCommit };
    this.#form = new ParameterForm({
      onInput: (field) => this.#handleEdit(field, isFreeText(field) ? DEBOUNCE_MS : null),
      onChange: (field) => {
        if (!isFreeText(field) || this.#pendingNames.has(field.parameter.name)) this.#handleEdit(field, 0);
      },
    });
    for (const field of this.#form.createFields(parameters)) {
      const { name } = field.parameter;
      const group = isSizeField(field) ? "size" : (GROUPS_BY_NAME.get(name) ?? "style");
      const container = findElement(`[data-group="${group}"]`);
      container.append(field.element);
      container.hidden = false;
      if (group === "style") field.showHelp();
      if (Object.hasOwn(unsentValues, name)) {
        field.value = unsentValues[name];
        this.#recordChange(field);
      }
    }
    this.#initialisePresets();
  }

  /** Shows the parameter values of `design` in every field that has no unsent value. */
  showDesign(design) {
    for (const [name, field] of this.#form.fields) {
      if (Object.hasOwn(this.unsentValues, name)) continue;
      const value = design.parameters[name] ?? field.parameter.default;
      const usesIntrinsicSize = value === 0 && SIZE_NAMES.includes(name);
      if (usesIntrinsicSize) field.input.placeholder = Math.round(design[name]);
      field.value = usesIntrinsicSize ? "" : value;
    }
    for (const button of this.#presetButtons) {
      button.ariaPressed = SIZE_NAMES.every((name) => design.parameters[name] === Number(button.dataset[name]));
    }
  }

  /**
   * Awaits `send(changes)` for the pending changes. If the server rejects one, its field shows the error and keeps its
   * text, and the others are sent again. Any other error is rethrown, and the changes stay pending.
   */
  async submitChanges(send) {
    const names = [...this.#pendingNames];
    if (!names.length) return;
    this.#pendingNames.clear();
    try {
      await send(Object.fromEntries(names.map((name) => [name, this.#getRequestValue(name)])));
      for (const name of names) if (!this.#pendingNames.has(name)) delete this.unsentValues[name];
    } catch (error) {
      const isRejected = error.status === 422;
      const invalidName = names.find((name) => error.message.includes(`'${name}'`));
      for (const name of names) if (!isRejected || (invalidName && name !== invalidName)) this.#pendingNames.add(name);
      if (!isRejected) throw error;
      this.#form.fields.get(invalidName ?? names[0]).setError(error.message);
      await this.submitChanges(send);
    }
  }

  /** Drops the unsent values and their errors, before another generation is shown. */
  discardChanges() {
    for (const name in this.unsentValues) this.#form.fields.get(name).setError("");
    this.unsentValues = {};
    this.#pendingNames.clear();
  }

  /** Shows the presets if the grammar has a numeric width and height, and disables those out of range. */
  #initialisePresets() {
    const sizeFields = [...this.#form.fields.values()].filter(isSizeField);
    if (sizeFields.length < SIZE_NAMES.length) return;
    findElement(".presets").hidden = false;
    for (const button of this.#presetButtons) {
      const getSize = (name) => Number(button.dataset[name]);
      button.disabled = sizeFields.some(
        ({ parameter: { name, low, high } }) => getSize(name) < low || getSize(name) > high,
      );
      button.onclick = () => {
        const wasPressed = button.ariaPressed === "true";
        for (const field of sizeFields) {
          field.value = wasPressed ? "" : getSize(field.parameter.name);
          this.#handleEdit(field, 0);
        }
      };
    }
  }

  /** Records the value of `field`, and calls `onCommit` after `delayMs` unless that is null. */
  #handleEdit(field, delayMs) {
    this.#recordChange(field);
    this.#callbacks.onEdit();
    clearTimeout(this.#commitTimer);
    if (delayMs !== null) this.#commitTimer = setTimeout(this.#callbacks.onCommit, delayMs);
  }

  #recordChange(field) {
    this.unsentValues[field.parameter.name] = field.value;
    this.#pendingNames.add(field.parameter.name);
    field.setError("");
  }

  /** Returns the unsent value of `name`, or null to reset it: if it is the default, or empty and not free text. */
  #getRequestValue(name) {
    const field = this.#form.fields.get(name);
    const value = this.unsentValues[name];
    return value === field.parameter.default || (value === "" && !isFreeText(field)) ? null : value;
  }
}

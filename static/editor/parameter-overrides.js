// The editor's use of the parameter form: keeps a draft's parameter values while the grammar's declarations change.

import { findElement } from "../shared/dom.js";
import { ParameterForm } from "../shared/parameter-form.js";

/** The collapsible parameter form above the samples. */
export class ParameterOverrides {
  /** The values that the user set, by name. A value is kept while its declaration is missing or being retyped. */
  values;
  #declarations = [];
  #form;
  #toggleButton = findElement("#show-parameters");

  /** `onChange` is called after every edit of `values`. */
  constructor(values, onChange) {
    this.values = values;
    this.#form = new ParameterForm({
      isCompact: true,
      onInput: ({ parameter, value }) => {
        const { [parameter.name]: _, ...otherValues } = this.values;
        const isDefault = value === "" || value === parameter.default;
        this.values = isDefault ? otherValues : { ...otherValues, [parameter.name]: value };
        onChange();
      },
    });
    this.#toggleButton.onclick = () => this.#setExpanded(this.#form.element.hidden);
  }

  /** The entries of `values` that the grammar currently declares. */
  get declaredValues() {
    return Object.fromEntries(Object.entries(this.values).filter(([name]) => this.#form.fields.has(name)));
  }

  /** Clears the errors, and rebuilds the fields if `declarations` differ from the current ones. */
  setDeclarations(declarations) {
    for (const field of this.#form.fields.values()) field.setError("");
    if (JSON.stringify(declarations) === JSON.stringify(this.#declarations)) return;
    this.#declarations = declarations;
    this.#form.element.replaceChildren(...this.#form.createFields(declarations).map((field) => field.element));
    this.setValues(this.values);
  }

  /** Replaces `values` and shows them, without calling `onChange`. */
  setValues(values) {
    this.values = values;
    for (const [name, field] of this.#form.fields) field.value = Object.hasOwn(values, name) ? values[name] : undefined;
  }

  /** Shows an error's `message` under the field that it names. Returns false if it names none. */
  showError({ message }) {
    const field = this.#form.fields.get(message.match(/^'(.+?)' must be/)?.[1]);
    if (!field) return false;
    field.setError(message);
    this.#setExpanded(true);
    return true;
  }

  #setExpanded(isExpanded) {
    this.#form.element.hidden = !isExpanded;
    this.#toggleButton.ariaExpanded = isExpanded;
  }
}

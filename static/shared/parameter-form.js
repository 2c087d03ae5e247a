// The form for a grammar's parameters, used by the studio and the editor.
//
// The server's table of parameter types names a widget for each type. templates/macros/parameter_form.html embeds that
// table in the form's `data-controls`, and has the markup of each widget.

import { ColourListInput } from "./colour-list-input.js";
import { cloneTemplate, findElement } from "./dom.js";

// An empty field stands for the default in a compact form. These widgets cannot be empty, or need too much space.
const COMPACT_WIDGETS = { textarea: "text", colour: "text", "colour-list": "text" };

/** Converts a parameter name such as "line_width" to "Line width". */
function formatLabel(name) {
  const words = name.replaceAll("_", " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The label, input and error message of one parameter. */
class ParameterField {
  parameter;
  widget;
  element;
  input;
  #isCompact;
  #colourList;

  /** `control` is the entry for `parameter.kind` in the table of parameter types. */
  constructor(parameter, control, isCompact) {
    const { name, help, low: minimum, high: maximum, options } = parameter;
    const widget = (isCompact && COMPACT_WIDGETS[control.widget]) || control.widget;
    const element = cloneTemplate(`${widget}-widget`);
    const input = findElement("input, select, textarea", element);
    const labelText = isCompact ? name : formatLabel(name);
    Object.assign(this, { parameter, widget, element, input });
    this.#isCompact = isCompact;

    Object.assign(input, { id: `parameter-${name}`, name });
    Object.assign(findElement("label", element), {
      htmlFor: input.id,
      title: isCompact || widget === "checkbox" ? help : "",
    });
    findElement("[data-label]", element).textContent = labelText;
    findElement(".field-error", element).id = `${input.id}-error`;
    input.setAttribute("aria-describedby", `${input.id}-error`);

    if (widget === "number") Object.assign(input, { min: minimum, max: maximum, step: control.step });
    if (widget === "select") input.append(...options.map((option) => new Option(option, option)));
    if (widget === "textarea") input.placeholder = help;
    if (widget === "colour-list") {
      findElement(".visually-hidden", element).textContent = ` to ${labelText.toLowerCase()}`;
      this.#colourList = new ColourListInput(input);
    }
    if (this.#showsDefaultAsPlaceholder) {
      input.placeholder = parameter.default === 0 && minimum > 0 ? "its own" : String(parameter.default);
    }
  }

  get #showsDefaultAsPlaceholder() {
    return this.#isCompact && (this.widget === "text" || this.widget === "number");
  }

  /** The checkbox's state, or the input's unparsed text. The server parses and validates it. */
  get value() {
    return this.widget === "checkbox" ? this.input.checked : this.input.value;
  }

  /** Shows `value`: a parsed value, unparsed text, or undefined for the parameter's default. */
  set value(value) {
    value ??= this.#showsDefaultAsPlaceholder ? "" : this.parameter.default;
    const text = Array.isArray(value) ? value.join(", ") : String(value);
    if (Array.isArray(value)) this.#colourList?.setColours(value);
    if (this.widget === "checkbox") this.input.checked = value;
    else if (this.input.value !== text) this.input.value = text; // assigning would end an input method's composition
  }

  /** Shows `message` under the input and marks it invalid. An empty `message` clears the error. */
  setError(message) {
    this.input.ariaInvalid = Boolean(message);
    findElement(".field-error", this.element).textContent = message;
  }

  /** Shows the parameter's help under the input, unless it is already the placeholder. */
  showHelp() {
    if (this.widget === "textarea") return;
    Object.assign(findElement(".field-help", this.element), { textContent: this.parameter.help, hidden: false });
  }
}

/** The page's `#parameters` form. The page places the fields, and decides when their values are sent. */
export class ParameterForm {
  element = findElement("#parameters");
  /** The ParameterField of each parameter name, in declaration order. */
  fields = new Map();
  #controls = JSON.parse(this.element.dataset.controls);
  #options;

  /**
   * `onInput` and `onChange` receive the field on which that DOM event fired. If `isCompact`, labels are the
   * parameters' names as the grammar spells them, and defaults are shown as placeholders.
   */
  constructor({ onInput, onChange, isCompact = false }) {
    this.#options = { onInput, onChange, isCompact };
    this.element.onsubmit = (event) => event.preventDefault();
  }

  /** Replaces `fields` with one field for each of the API's `parameters`, and returns them as an array. */
  createFields(parameters) {
    const { onInput, onChange, isCompact } = this.#options;
    const fields = parameters.map((parameter) => {
      const field = new ParameterField(parameter, this.#controls[parameter.kind], isCompact);
      field.input.oninput = () => onInput(field);
      field.input.onchange = () => onChange?.(field);
      return field;
    });
    this.fields = new Map(fields.map((field) => [field.parameter.name, field]));
    return fields;
  }
}

// The grammar text editor, with line numbers, an error marker, and an undo history that includes conversions and
// restored versions.

import { createElement, findElement } from "../shared/dom.js";

const UNDO_GROUP_MS = 700; // keystrokes within this interval form one undo step
const VISIBILITY_MARGIN_PX = 40; // a line this far below the bottom edge still counts as visible
const MAX_UNDO_COUNT = 200;
const EXTENSION_PATTERN = /\.(ebnf|bnf|json)$/i;

/** The grammar's textarea and file name input. */
export class TextEditor {
  #textarea = findElement("#text");
  #nameInput = findElement("#name");
  #lineNumbers = findElement("#line-numbers");
  #errorMarker = findElement("#error-marker");
  #undoStack = [];
  #redoStack = [];
  #state;
  #lastKeystrokeTime = -Infinity;
  #onChange;

  /** `source` is { text, name, start }. `onChange` is called after every change to it. */
  constructor(source, onChange) {
    this.#onChange = onChange;
    this.#setState({ ...source, caret: 0 });
    const textarea = this.#textarea;
    let isPasteOverAll;
    textarea.onbeforeinput = (event) => {
      const historyAction = { historyUndo: this.undo, historyRedo: this.redo }[event.inputType];
      if (historyAction) {
        event.preventDefault();
        return historyAction();
      }
      this.#state.caret = textarea.selectionEnd;
      const isAllSelected = textarea.selectionEnd - textarea.selectionStart >= textarea.value.trim().length;
      isPasteOverAll = isAllSelected && event.inputType === "insertFromPaste";
    };
    textarea.oninput = ({ inputType = "", timeStamp }) => {
      const isTyping = /^(insertText|insertComposition|deleteContent)/.test(inputType);
      // A pasted grammar may have a different notation and different rule names.
      const resetFields = isPasteOverAll && { name: this.#state.name.replace(EXTENSION_PATTERN, ""), start: "" };
      const change = { text: textarea.value, caret: textarea.selectionEnd, ...resetFields };
      this.applyChange(change, isTyping && timeStamp - this.#lastKeystrokeTime < UNDO_GROUP_MS);
      this.#lastKeystrokeTime = isTyping ? timeStamp : -Infinity;
    };
    textarea.onkeydown = (event) => {
      const key = event.key.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
      event.preventDefault();
      (key === "y" || event.shiftKey ? this.redo : this.undo)();
    };
    textarea.onscroll = () => this.#syncScroll();
    // An error message shrinks the textarea, so scroll to keep the caret's line visible.
    let previousHeight = textarea.clientHeight;
    new ResizeObserver(() => {
      const line = textarea.value.slice(0, textarea.selectionEnd).split("\n").length + 1;
      const lineBottom = line * parseFloat(getComputedStyle(textarea).lineHeight) - textarea.scrollTop;
      if (lineBottom > textarea.clientHeight && lineBottom < previousHeight + VISIBILITY_MARGIN_PX) {
        textarea.scrollTop += lineBottom - textarea.clientHeight;
      }
      previousHeight = textarea.clientHeight;
    }).observe(textarea);
    this.#nameInput.onchange = () => this.applyChange({ name: this.#nameInput.value.trim() || this.#state.name });
    findElement("#undo").onclick = this.undo;
    findElement("#redo").onclick = this.redo;
  }

  get source() {
    const { text, name, start } = this.#state;
    return { text, name, start };
  }

  /** Merges `fields` into the state, as a new undo step unless `extendsUndoStep`. */
  applyChange(fields, extendsUndoStep = false) {
    if (!extendsUndoStep) this.#undoStack = [...this.#undoStack.slice(1 - MAX_UNDO_COUNT), this.#state];
    this.#redoStack = [];
    this.#lastKeystrokeTime = -Infinity;
    this.#setState({ ...this.#state, ...fields });
    this.#onChange();
  }

  undo = () => this.#restoreState(this.#undoStack, this.#redoStack);
  redo = () => this.#restoreState(this.#redoStack, this.#undoStack);

  /** Underlines the word at `sourceLocation` ({ line, column }, both 1-based), or clears the marker if it is falsy. */
  markError(sourceLocation) {
    this.#errorMarker.hidden = !sourceLocation;
    this.#textarea.ariaInvalid = Boolean(sourceLocation);
    if (!sourceLocation) return;
    const { linePrefix, word } = this.#resolveLocation(sourceLocation);
    this.#errorMarker.style.setProperty("--lines-above", sourceLocation.line - 1);
    this.#errorMarker.replaceChildren(createElement("span", {}, linePrefix, createElement("mark", {}, word || " ")));
    this.#syncScroll();
  }

  /** Selects the word at `sourceLocation` and scrolls it into view. */
  goToLocation(sourceLocation) {
    const textarea = this.#textarea;
    const { offset, linePrefix, word } = this.#resolveLocation(sourceLocation);
    textarea.focus();
    textarea.setSelectionRange(offset, offset + word.length);
    const measuringSpan = createElement("span", { className: "text-measure" }, linePrefix);
    textarea.before(measuringSpan);
    textarea.scrollLeft = Math.max(0, measuringSpan.offsetWidth - textarea.clientWidth * 0.6);
    measuringSpan.remove();
    textarea.scrollTop =
      sourceLocation.line * parseFloat(getComputedStyle(textarea).lineHeight) - textarea.clientHeight / 2;
  }

  /** Returns the string offset, line prefix and word at a location. `column` counts code points, not UTF-16 units. */
  #resolveLocation({ line, column = 1 }) {
    const lines = this.#state.text.split("\n", line);
    const lineText = lines.pop();
    const linePrefix = [...lineText].slice(0, column - 1).join("");
    const word = lineText.slice(linePrefix.length).match(/^(?:[\p{L}\p{N}_]+|.)/u)?.[0] ?? "";
    return { offset: lines.reduce((sum, { length }) => sum + length + 1, linePrefix.length), linePrefix, word };
  }

  /** Pushes the current state on `targetStack`, and restores the top of `sourceStack`. */
  #restoreState(sourceStack, targetStack) {
    if (!sourceStack.length) return;
    targetStack.push(this.#state);
    this.#lastKeystrokeTime = -Infinity;
    this.#setState(sourceStack.pop());
    this.#onChange();
  }

  #setState(state) {
    const textarea = this.#textarea;
    this.#state = state;
    if (textarea.value !== state.text) {
      textarea.value = state.text;
      textarea.setSelectionRange(state.caret, state.caret);
      if (document.activeElement === textarea) {
        textarea.blur(); // focusing again scrolls to the caret
        textarea.focus();
      }
    }
    this.#nameInput.value = state.name;
    findElement("#undo").ariaDisabled = !this.#undoStack.length;
    findElement("#redo").ariaDisabled = !this.#redoStack.length;
    const lineCount = textarea.value.split("\n").length;
    if (lineCount !== +this.#lineNumbers.dataset.count) {
      this.#lineNumbers.dataset.count = lineCount;
      this.#lineNumbers.textContent = Array.from({ length: lineCount }, (_, index) => index + 1).join("\n");
    }
    this.#syncScroll();
  }

  #syncScroll() {
    const { scrollLeft, scrollTop } = this.#textarea;
    this.#lineNumbers.style.translate = this.#errorMarker.style.translate = `0 ${-scrollTop}px`;
    this.#errorMarker.style.textIndent = `${-scrollLeft}px`;
  }
}

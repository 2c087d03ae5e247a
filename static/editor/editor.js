// The editor page (the Workbench): saves, validates and samples the grammar after each edit.

import { postResource } from "../shared/api.js";
import { bindCloseButtons, createElement, findElement } from "../shared/dom.js";
import { openDroppedFilesAsDrafts } from "../shared/drafts.js";
import { saveFile } from "../shared/files.js";
import { runWithFeedback, showStatus } from "../shared/notifications.js";
import { Autosave } from "./autosave.js";
import { Inspector } from "./inspector.js";
import { ParameterOverrides } from "./parameter-overrides.js";
import { SampleGrid } from "./samples.js";
import { TextEditor } from "./text-editor.js";
import { initialiseVersionDialog } from "./versions.js";

const DEBOUNCE_MS = 250;
const EXTENSIONS = { ebnf: ".ebnf", bnf: ".bnf", tracery: ".json" };

const draft = JSON.parse(findElement("#editor-page").dataset.draft);
const autosave = new Autosave(draft);
const editor = new TextEditor(draft, handleEdit);
const parameterOverrides = new ParameterOverrides(draft.parameters, handleEdit);
const inspector = new Inspector();
const sampleGrid = new SampleGrid({ onSelect: inspectSample, onError: handleSampleError });
const startSelect = findElement("#start");

let seed = "1";
let notation;
let debounceTimer;
let isValidating = false;
let editCount = 0;

function handleEdit() {
  autosave.scheduleSave({ ...editor.source, parameters: parameterOverrides.values });
  editCount++;
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(validateAndSample, DEBOUNCE_MS);
}

/** Validates the text and loads its samples. One validation runs at a time, and is repeated if the text changed. */
async function validateAndSample() {
  if (isValidating) return;
  isValidating = true;
  const [source, initialEditCount] = [editor.source, editCount];
  const validation = await postResource("/checks", source).catch((error) => ({ error }));
  isValidating = false;
  if (initialEditCount !== editCount) return validateAndSample();
  showGrammarError(validation.error);
  renderStartRules(validation, source.start);
  showWarnings(validation.warnings ?? []);
  if (validation.error) return sampleGrid.markStale();
  notation = validation.notation;
  findElement("#convert").hidden = notation === "ebnf";
  parameterOverrides.setDeclarations(validation.parameters);
  sampleGrid.loadSamples(source, parameterOverrides.declaredValues, seed);
}

/** Shows `error` beside its parameter or under the text. Returns true if it affects all samples. */
function handleSampleError(error) {
  if (parameterOverrides.showError(error)) return true;
  if (!error.status || (error.line && !findElement("#grammar-error").firstChild)) showGrammarError(error);
  return !error.status;
}

function showGrammarError(error) {
  // The error may be in an imported file, whose line numbers do not refer to this text.
  const [, fileName, description] = error?.message.match(/^(.*?), line \d+, column \d+: (.*)/s) ?? [];
  const sourceLocation = fileName === editor.source.name && error;
  editor.markError(sourceLocation);
  if (!error) return findElement("#grammar-error").replaceChildren();
  const message = [sourceLocation ? description : error.message, error.suggestion].filter(Boolean).join(" ");
  const link =
    sourceLocation &&
    createLocationLink(sourceLocation, `Line ${sourceLocation.line}, column ${sourceLocation.column}`);
  findElement("#grammar-error").replaceChildren(createElement("p", { className: "notice error" }, link, " ", message));
}

function showWarnings(warnings) {
  const items = warnings.map((warning) => {
    const [, line, warningText] = warning.match(/^Line (\d+):(.*)/s) ?? [];
    return line
      ? createElement("li", {}, createLocationLink({ line: +line }, `Line ${line}`), warningText)
      : createElement("li", {}, warning);
  });
  findElement("#warnings").hidden = !items.length;
  findElement("#warnings").replaceChildren(...items);
}

function createLocationLink(sourceLocation, label) {
  return createElement(
    "button",
    { className: "location-link", onclick: () => editor.goToLocation(sourceLocation) },
    label,
  );
}

/** Fills the start rule menu. After an error it keeps the previous rules, since another start rule may be valid. */
function renderStartRules({ rules, start, drawing_start: suggestedStart }, selectedStart) {
  const ruleNames = rules ?? [...startSelect.options].slice(1).map((option) => option.value);
  if (selectedStart && !ruleNames.includes(selectedStart)) ruleNames.push(selectedStart);
  const automaticOption = new Option(start && !selectedStart ? `${start} (automatic)` : "Automatic", "");
  startSelect.replaceChildren(automaticOption);
  for (const name of ruleNames) startSelect.add(new Option(name, name));
  startSelect.value = selectedStart;

  findElement("#start-suggestion").hidden = !suggestedStart;
  if (!suggestedStart) return;
  findElement("#start-suggestion span").textContent = `“${start}” draws nothing, but “${suggestedStart}” does.`;
  const onclick = () => editor.applyChange({ start: suggestedStart });
  Object.assign(findElement("#start-suggestion button"), { textContent: `Start from ${suggestedStart}`, onclick });
}

function inspectSample(designReference) {
  findElement("#inspector-dialog").showModal();
  inspector.open(designReference, designReference.source.name.replace(/\.\w+$/, ""));
}

/** Loads what another tab or a restore has saved, as an undoable change. */
async function loadNewerDraft() {
  const newerDraft = await autosave.fetchNewerDraft();
  if (!newerDraft) return;
  parameterOverrides.setValues(newerDraft.parameters);
  editor.applyChange({ text: newerDraft.text, name: newerDraft.name, start: newerDraft.start });
  autosave.markSaved();
}

startSelect.onchange = () => editor.applyChange({ start: startSelect.value });

findElement("#reseed").onclick = () => {
  seed = Math.random().toString(36).slice(2, 10);
  validateAndSample();
};

findElement("#convert").onclick = () =>
  runWithFeedback(async () => {
    const initialEditCount = editCount;
    await autosave.flush();
    const converted = await postResource("/conversions", editor.source);
    await postResource(`/drafts/${draft.id}/versions`, { label: "Before converting" });
    if (initialEditCount !== editCount) return showStatus("The text changed meanwhile. Convert it again.");
    editor.applyChange({ ...converted, start: "", caret: 0 });
    showStatus("Converted. The samples are the same, and options can now have weights.");
  });

findElement("#download").onclick = () => {
  const { text, name } = editor.source;
  saveFile(new Blob([text]), /\.\w+$/.test(name) ? name : name + (EXTENSIONS[notation] ?? ".txt"));
};

findElement("#breed").onclick = async ({ currentTarget: button }) => {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = true;
  await runWithFeedback(async () => {
    await autosave.flush();
    const grammar = await postResource(`/drafts/${draft.id}/grammar`);
    parameterOverrides.setDeclarations(grammar.parameters);
    const lineage = await postResource("/lineages", {
      grammar: grammar.id,
      seed,
      parameters: parameterOverrides.declaredValues,
    });
    location.assign(`/lineages/${lineage.id}`);
  }, "Growing the first designs…");
  button.ariaDisabled = false;
};

bindCloseButtons();
initialiseVersionDialog(draft.id, autosave, loadNewerDraft);
openDroppedFilesAsDrafts();
addEventListener("focus", () => loadNewerDraft().catch(() => {})); // the next save reports an unreachable server

await runWithFeedback(() => autosave.recoverUnsaved().then(loadNewerDraft));
await validateAndSample();
findElement("#grammar-error .location-link")?.click();

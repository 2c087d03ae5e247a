// The studio page: connects the grid, the panel, the preview dialog and the family tree to one lineage.

import "../shared/create-lineage.js";
import { toggleFavourite } from "../shared/designs.js";
import { bindCloseButtons, findElement } from "../shared/dom.js";
import { runWithFeedback, showStatus } from "../shared/notifications.js";
import { promptRename } from "../shared/resource-actions.js";
import { showFamilyTree } from "./family-tree.js";
import { DesignGrid } from "./grid.js";
import { Lineage } from "./lineage.js";
import { ParameterPanel } from "./parameter-panel.js";
import { PreviewDialog } from "./preview.js";
import { renderStatusText } from "./status-text.js";
import { initialiseVariationForm, readVariation } from "./variation-form.js";

const ROOT_SUBTREE = 0; // the subtree index of a whole design

const lineage = new Lineage(JSON.parse(findElement("#lineage").textContent));
// State that the server does not store is kept in sessionStorage, so that it survives a reload.
const savedState = JSON.parse(sessionStorage.getItem(lineage.id)) ?? {};
const markedIndexes = new Set(savedState.generation === lineage.generation.id ? savedState.marks : []);
let actionQueue = Promise.resolve();
let pendingTransitionCount = 0; // queued or running calls of transitionToGeneration

const grid = new DesignGrid({
  onClick: handleTileClick,
  onMark: toggleMark,
  onFavourite: toggleTileFavourite,
  onView: openPreview,
  onHover: prefetchGeneration,
});
const preview = new PreviewDialog({
  onBreed: (index, subtreeIndex) => breedGeneration([index], subtreeIndex),
  onChange: renderStudio,
  onDelete: removeDesign,
});
const parameterPanel = new ParameterPanel(lineage.grammar?.parameters ?? [], savedState.unsent ?? {}, {
  onEdit: saveState,
  onCommit: () => enqueueAction(applyParameters, "Redrawing…"),
});

/** Writes the unsent state to sessionStorage. The keys are a stored format, which open tabs read after an upgrade. */
function saveState() {
  const state = { generation: lineage.generation.id, marks: [...markedIndexes], unsent: parameterPanel.unsentValues };
  sessionStorage.setItem(lineage.id, JSON.stringify({ ...state, wish: readVariation() }));
}

function renderStudio() {
  const { generation } = lineage;
  renderStatusText(lineage, markedIndexes);
  grid.renderGeneration(generation, markedIndexes);
  if (generation.designs.length) parameterPanel.showDesign(generation.designs[0]);
  saveState();
}

/** Runs `action` after all earlier ones, so that a click straight after typing breeds with the typed text. */
function enqueueAction(action, progressMessage) {
  return (actionQueue = actionQueue.then(() => runWithFeedback(action, progressMessage)));
}

async function setGeneration(generation) {
  await grid.preloadImages(generation);
  lineage.generation = generation;
}

async function applyParameters() {
  await parameterPanel.submitChanges(async (changes) => setGeneration(await lineage.updateParameters(changes)));
  renderStudio();
}

/** Shows the generation that `fetchGeneration` returns, if any. Tiles at `parentIndexes` are not dimmed meanwhile. */
async function transitionToGeneration(parentIndexes, fetchGeneration, progressMessage) {
  pendingTransitionCount += 1;
  grid.setLoading(parentIndexes);
  await enqueueAction(async () => {
    const generation = await fetchGeneration();
    if (!generation) return;
    await setGeneration(generation);
    markedIndexes.clear();
    renderStudio();
    scrollTo(0, 0);
  }, progressMessage);
  if (--pendingTransitionCount === 0) grid.setLoading(null);
}

async function breedGeneration(parentIndexes, subtreeIndex) {
  if (pendingTransitionCount) return;
  const fetchGeneration = async () => {
    await applyParameters();
    return lineage.breedGeneration(parentIndexes, { ...readVariation(), part: subtreeIndex });
  };
  await transitionToGeneration(parentIndexes, fetchGeneration, "Growing new designs…");
}

function runAutopilot(image) {
  if (pendingTransitionCount) return;
  const fetchGeneration = async () => {
    await applyParameters();
    return lineage.runAutopilot(readVariation(), image);
  };
  transitionToGeneration([], fetchGeneration, "Breeding many generations…");
}

/** Goes to a stored generation. `getGenerationId` is called once the queued actions have finished. */
function selectGeneration(getGenerationId) {
  const fetchGeneration = async () => {
    const id = getGenerationId();
    if (!id) return;
    const generation = await lineage.selectGeneration(id);
    if (!lineage.grammar) location.reload(); // the generation was empty, so the page has no parameter declarations
    parameterPanel.discardChanges();
    return generation;
  };
  return transitionToGeneration([], fetchGeneration, "Going back…");
}

function handleTileClick(index, event) {
  if (markedIndexes.size || event.shiftKey || event.ctrlKey || event.metaKey) toggleMark(index);
  // The second click of a double click may arrive after the next generation is shown.
  else if (event.detail < 2) breedGeneration([index]);
}

function prefetchGeneration(index) {
  if (!pendingTransitionCount && !markedIndexes.size && index in lineage.generation.designs) {
    lineage.prefetchGeneration([index], readVariation());
  }
}

function toggleMark(index) {
  if (pendingTransitionCount) return;
  if (!markedIndexes.delete(index)) markedIndexes.add(index);
  renderStudio();
}

function toggleTileFavourite(index) {
  if (!pendingTransitionCount) {
    enqueueAction(() => toggleFavourite(lineage.generation.designs[index]).then(renderStudio));
  }
}

function openPreview(index) {
  if (pendingTransitionCount) return;
  enqueueAction(async () => {
    await applyParameters();
    lineage.commitPreview();
    preview.open(lineage.generation.designs, index);
  });
}

function removeDesign(index) {
  lineage.generation.designs.splice(index, 1);
  markedIndexes.clear();
  renderStudio();
  grid.focusTile(0);
}

/** Breeds random designs. Locked traits come from the marked designs, or else from the first design. */
function resampleUnlockedTraits() {
  const { locks } = readVariation();
  if (!locks.length || !lineage.generation.designs.length) return breedGeneration([]);
  showStatus(`Keeping the ${locks.join(" and ")} of ${markedIndexes.size ? "what you marked" : "the first design"}.`);
  return breedGeneration(markedIndexes.size ? [...markedIndexes] : [0], ROOT_SUBTREE);
}

const selectParentGeneration = () => selectGeneration(() => lineage.generation.parent);
const ignoreDoubleClick = (callback) => (event) => event.detail < 2 && callback();

findElement("#undo").onclick = selectParentGeneration;
findElement("#resample").onclick = ignoreDoubleClick(resampleUnlockedTraits);
findElement("#autopilot-preferences").onclick = ignoreDoubleClick(runAutopilot);
findElement("#autopilot-image").onclick = () => findElement("#autopilot-file").click();
findElement("#autopilot-file").onchange = ({ target: fileInput }) => {
  runAutopilot(fileInput.files[0]);
  fileInput.value = "";
};
findElement("#breed-marked").onclick = ignoreDoubleClick(() =>
  breedGeneration([...markedIndexes]).then(() => grid.focusTile(0)),
);
findElement("#unmark").onclick = () => {
  grid.focusTile([...markedIndexes][0]);
  markedIndexes.clear();
  renderStudio();
};
findElement("#show-tree").onclick = () =>
  enqueueAction(async () =>
    showFamilyTree(await lineage.listGenerations(), lineage.generation.id, (id) => selectGeneration(() => id)),
  );
findElement("#show-panel").onclick = ({ currentTarget: button }) => {
  button.ariaExpanded = findElement("#studio").classList.toggle("panel-open");
};
findElement("#rename-lineage").onclick = async () => {
  lineage.name = ((await promptRename("lineages", lineage)) ?? lineage).name;
  findElement("#lineage-name").textContent = lineage.name;
  document.title = `${lineage.name} · svgarden`;
};
bindCloseButtons();
addEventListener("keydown", (event) => {
  const isUndoKey = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.shiftKey;
  if (isUndoKey && !event.target.closest("input, textarea, dialog")) selectParentGeneration();
  const isCrossoverKey = event.key === "c" && !event.ctrlKey && !event.metaKey && markedIndexes.size;
  if (isCrossoverKey && event.target.closest("#grid")) findElement("#breed-marked").click();
});

initialiseVariationForm(savedState.wish ?? lineage.generation.request, saveState);
const preloadPromise = grid.preloadImages(lineage.generation);
renderStudio();
enqueueAction(() => preloadPromise.then(applyParameters), "Loading the designs…");

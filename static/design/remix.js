// The remix page: transfers a palette, texture or colours from a source design, or interpolates between two designs.

import { API_PREFIX, getResource, postResource, sendRequest } from "../shared/api.js";
import { getDesignTitle, getPictureUrl } from "../shared/designs.js";
import { createElement, findElement, findElements } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

const PAGE_SIZE = 24;
const MODE_DESCRIPTIONS = {
  palette: "Choose a design of any style. This one takes its palette and keeps its shapes.",
  texture: "Choose a design. This one takes its grain, dots or lines, if their styles share them.",
  colours: "Choose a design of any style. This one takes the colours that show most in it.",
  blend: "Choose a design of the same style, then slide between the two.",
};

const design = JSON.parse(findElement("#remix").dataset.design);
const designPath = `/designs/${design.id}`;
const resultImage = findElement("#result");
const blendSlider = findElement("#blend-factor");
const saveButton = findElement("#save-remix");
const sourceList = findElement("#sources");
const getMode = () => findElement("#remix-form").elements.mode.value;
let sourceId; // the design that traits are taken from
let sourceListing; // the query that lists source designs, and the count loaded so far
let isRendering = false;

/** Returns the API path of the current remix's preview and, once a source is selected, a function that saves it. */
function describeRemix() {
  if (!sourceId) return { previewPath: getPictureUrl(design.id).slice(API_PREFIX.length) };
  const [operation, body] =
    getMode() === "blend"
      ? ["blend", { other: sourceId, share: blendSlider.valueAsNumber }]
      : ["transfer", { source: sourceId, take: getMode() }];
  return {
    previewPath: `${designPath}/${operation}.svg?${new URLSearchParams(body)}`,
    save: () => postResource(`${designPath}/${operation}s`, body),
  };
}

/** Renders the current remix. At most one request is in flight, so dragging the slider builds no queue. */
async function renderPreview() {
  findElement("#slider").hidden = getMode() !== "blend" || !sourceId;
  saveButton.disabled = true;
  if (isRendering) return;
  isRendering = true;
  const { previewPath, save } = describeRemix();
  const previewBlob = await runWithFeedback(
    () => sendRequest("GET", previewPath).then((response) => response.blob()),
    "Drawing…",
  );
  resultImage.src = previewBlob ? API_PREFIX + previewPath : getPictureUrl(design.id);
  isRendering = false;
  if (describeRemix().previewPath !== previewPath) return renderPreview();
  saveButton.disabled = !(previewBlob && save);
}

function appendSourceButton(sourceDesign) {
  const image = createElement("img", {
    src: getPictureUrl(sourceDesign.id),
    alt: "",
    className: "checkerboard",
    loading: "lazy",
  });
  const ariaLabel = `${getDesignTitle(sourceDesign)}, design ${sourceList.children.length + 1}`;
  const button = createElement(
    "button",
    { type: "button", ariaLabel, ariaPressed: sourceDesign.id === sourceId },
    image,
  );
  button.onclick = () => {
    sourceId = sourceDesign.id;
    for (const otherButton of findElements("button", sourceList)) otherButton.ariaPressed = otherButton === button;
    renderPreview();
  };
  sourceList.append(createElement("li", {}, button));
}

async function loadMoreSources() {
  const requestedListing = sourceListing;
  findElement("#load-more").disabled = true;
  const page = await runWithFeedback(() =>
    getResource(`/designs?${requestedListing.query}&offset=${requestedListing.count}`),
  );
  findElement("#load-more").disabled = false;
  if (!page || requestedListing !== sourceListing) return;
  requestedListing.count += page.items.length;
  page.items.filter(({ id }) => id !== design.id).forEach(appendSourceButton);
  findElement("#load-more").hidden = page.items.length < PAGE_SIZE;
  findElement("#no-sources").hidden = sourceList.children.length > 0;
}

function handleFormChange() {
  const query = new URLSearchParams({ limit: PAGE_SIZE });
  if (findElement("#favourites-only").checked) query.set("favourite", true);
  if (getMode() === "blend") query.set("version", design.version);
  findElement("#mode-description").textContent = MODE_DESCRIPTIONS[getMode()];
  if (String(query) !== sourceListing?.query) {
    [sourceListing, sourceId] = [{ query: String(query), count: 0 }, undefined];
    sourceList.replaceChildren();
    loadMoreSources();
  }
  renderPreview();
}

/** Opens the page of the design that `createDesign` returns. */
async function saveAndOpen(createDesign) {
  saveButton.disabled = true;
  const savedDesign = await runWithFeedback(createDesign, "Drawing…");
  if (savedDesign) location.assign(`/designs/${savedDesign.id}`);
  saveButton.disabled = !sourceId;
}

findElement("#remix-form").onchange = ({ target }) => target.type !== "file" && handleFormChange();
findElement("#load-more").onclick = loadMoreSources;
blendSlider.oninput = renderPreview;
saveButton.onclick = () => saveAndOpen(describeRemix().save);
findElement("#choose-photo").onclick = () => findElement("#photo").click();
findElement("#photo").onchange = ({ target: fileInput }) => {
  const formData = new FormData();
  formData.append("image", fileInput.files[0]);
  fileInput.value = "";
  saveAndOpen(() => postResource(`${designPath}/transfers/image`, formData));
};
handleFormChange();

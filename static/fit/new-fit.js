// The form that creates a fit, and the list of earlier fits.

import { createAndOpen } from "../shared/actions.js";
import { ApiError, postResource, sendRequest } from "../shared/api.js";
import { ColourListInput } from "../shared/colour-list-input.js";
import { createElement, findElement, findElements } from "../shared/dom.js";
import { hasFiles } from "../shared/files.js";
import { runWithFeedback } from "../shared/notifications.js";
import { promptDeleteFit } from "./delete-fit.js";
import { getMaskBlob, resetMask } from "./mask-brush.js";

const ALPHA_SAMPLE_SIZE = 128;

const form = findElement("#new-fit");
const fileInput = findElement("#file");
const previewImage = findElement("#preview");
const dropZone = findElement("#drop-zone");
const transparencyCheckbox = findElement("#keep-transparent");
const backgroundInput = findElement("#background");
let photoFile;

async function decodeImage(blob) {
  const image = createElement("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  return image;
}

/**
 * Returns `file` as an image converted by the server, which decodes HEIC and TIFF and reports why a file is invalid.
 */
async function convertOnServer(file) {
  const body = new FormData();
  body.append("image", file);
  return decodeImage(await (await sendRequest("POST", "/fits/previews", body)).blob());
}

function hasTransparency(image) {
  const context = createElement("canvas", { width: ALPHA_SAMPLE_SIZE, height: ALPHA_SAMPLE_SIZE }).getContext("2d");
  context.drawImage(image, 0, 0, ALPHA_SAMPLE_SIZE, ALPHA_SAMPLE_SIZE);
  return context
    .getImageData(0, 0, ALPHA_SAMPLE_SIZE, ALPHA_SAMPLE_SIZE)
    .data.some((value, offset) => offset % 4 === 3 && value < 250);
}

/** Validates and previews the selected file. */
async function loadPhoto([file, ...extraFiles]) {
  if (extraFiles.length) throw new ApiError({ detail: "Choose one photo at a time." });
  if (file.size > form.dataset.maxBytes) {
    throw new ApiError({ detail: `${file.name} is too large: the limit is ${form.dataset.maxBytes / 1e6} MB.` });
  }
  const image = await (file.type === "image/svg+xml"
    ? convertOnServer(file)
    : decodeImage(file).catch(() => convertOnServer(file)));
  URL.revokeObjectURL(previewImage.src);
  Object.assign(previewImage, { src: image.src, alt: file.name });
  previewImage.parentNode.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  resetMask(image.naturalWidth, image.naturalHeight);
  findElement("#cut-out").hidden = !hasTransparency(image);
  photoFile = file;
  dropZone.hidden = true;
  findElement("#photo-editor").hidden = false;
  findElement("#start-fit").focus({ preventScroll: true });
}

function openFiles([...files]) {
  if (files.length) runWithFeedback(() => loadPhoto(files), "Opening the photo…");
}

function updateBackground() {
  backgroundInput.disabled = transparencyCheckbox.checked;
  previewImage.style.background = transparencyCheckbox.checked ? "" : backgroundInput.value;
}

async function createFit() {
  const body = new FormData();
  for (const [name, value] of new FormData(form)) if (value) body.append(name, value);
  body.append("image", photoFile);
  if (!findElement("#cut-out").hidden) {
    body.append("background", transparencyCheckbox.checked ? "transparent" : backgroundInput.value);
  }
  const weightMask = await getMaskBlob();
  if (weightMask) body.append("focus", weightMask, "focus.png");
  return postResource("/fits", body);
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (photoFile) createAndOpen("/fit", createFit, "Sending the photo…");
  else fileInput.click();
};

fileInput.accept = "image/*,.heic,.heif,.avif,.tif,.tiff";
fileInput.onchange = () => {
  openFiles(fileInput.files);
  fileInput.value = "";
};
for (const button of findElements("[data-choose]")) button.onclick = () => fileInput.click();
addEventListener("paste", (event) => openFiles(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dropZone.classList.toggle("drag-over", type === "dragover");
    if (type === "drop") openFiles(event.dataTransfer.files);
  });
}

transparencyCheckbox.onchange = backgroundInput.oninput = updateBackground;
updateBackground();

// A colour input accepts only hex, so the pickers are hidden while the list contains colour names.
const coloursInput = findElement("#colours");
const colourList = new ColourListInput(coloursInput);
coloursInput.oninput = () => {
  const tokens = coloursInput.value.split(/[\s,;]+/).filter(Boolean);
  const isHex = tokens.every((token) => /^#[0-9a-f]{6}$/i.test(token));
  colourList.setColours(isHex ? tokens : []);
  findElement(".swatches").hidden = !isHex;
};

for (const button of findElements("[data-fit]")) {
  button.onclick = async () => (await promptDeleteFit(button.dataset.fit, button.dataset.name)) && location.reload();
}

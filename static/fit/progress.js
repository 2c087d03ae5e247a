// The page of one fit: polls its progress, pauses, resumes or cancels it, and downloads the result.

import { createAndOpen, leavePage } from "../shared/actions.js";
import { API_PREFIX, getResource, postResource, sendRequest } from "../shared/api.js";
import { createElement, findElement, findElements } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { runWithFeedback, showError } from "../shared/notifications.js";
import { promptDeleteFit } from "./delete-fit.js";
import { drawErrorPlot } from "./error-plot.js";

const POLL_INTERVAL_MS = 200;
const RETRY_INTERVAL_MS = 1500; // while the fit is paused or the server is unreachable
const MAX_RASTER_SIZE = 4096; // pixels per side
const STATE_LABELS = {
  queued: "Waiting its turn",
  running: "Drawing…",
  paused: "Paused",
  done: "Done",
  cancelled: "Cancelled",
  failed: "Failed",
};

let fit = JSON.parse(findElement("#fit").textContent);
const fitPath = `/fits/${fit.id}`;
const comparison = findElement("#comparison");
const picture = findElement("#picture");
const photo = findElement("#photo");
const divider = findElement("#divider");
const continueForm = findElement("#continue-form");
let requestedPicturePath; // the most recent argument of showPicture
let pollTimer;
let latestRequestId = 0; // so that a late response cannot overwrite a newer one
let isDeleted = false;

const hasEnded = () => ["done", "cancelled", "failed"].includes(fit.state);
const setAspectRatio = (image) => comparison.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);

/** Shows the image at `picturePath`. It is decoded off screen first, to avoid flicker. */
async function showPicture(picturePath) {
  if (picturePath === requestedPicturePath) return;
  requestedPicturePath = picturePath;
  const preloadedImage = createElement("img", { src: API_PREFIX + picturePath });
  await preloadedImage.decode().catch(() => {});
  if (picturePath !== requestedPicturePath || !preloadedImage.naturalWidth) return;
  picture.src = preloadedImage.src;
  picture.hidden = divider.hidden = findElement("#comparison-tools").hidden = false;
  setAspectRatio(preloadedImage);
  updateDivider();
}

function updateDivider() {
  comparison.style.setProperty("--split", `${divider.value}%`);
}

// A unique URL makes the browser restart the animation.
const playAnimation = () => showPicture(`${fitPath}/animation.svg?v=${Date.now()}`);

function showMessage(text, severity = "") {
  const message = Object.assign(findElement("#message"), { className: `notice ${severity}`, hidden: !text });
  if (message.textContent !== text) message.textContent = text;
}

function renderFit() {
  const [stateHeading, isEnded] = [findElement("#state"), hasEnded()];
  if (stateHeading.textContent !== STATE_LABELS[fit.state]) stateHeading.textContent = STATE_LABELS[fit.state];
  if (isEnded && findElement("#fit-controls").contains(document.activeElement)) findElement("#main").focus();
  findElement("#fit-controls").hidden = findElement("progress").hidden = isEnded;
  findElement("progress").value = fit.fraction;
  findElement("#pause").textContent = fit.state === "paused" ? "Resume" : "Pause";
  findElement("#error").textContent = fit.error?.toFixed(2) ?? "–";
  findElement("#shapes").textContent = fit.shapes?.toLocaleString() ?? "–";
  findElement("#seconds").textContent = `${fit.seconds.toFixed(1)} s`;
  drawErrorPlot(fit.curve);

  if (fit.state === "failed") showMessage(fit.message, "error");
  else if (isEnded && !fit.design) {
    showMessage(fit.fraction ? "Its picture has been deleted." : "It had no picture yet.");
  } else showMessage(isEnded ? "" : fit.message);

  findElement("#result").hidden = findElement("#replay").hidden = !fit.design;
  Object.assign(continueForm.elements.shapes, {
    min: fit.shapes,
    value: fit.shapes ? fit.shapes * 2 : "",
    disabled: !fit.shapes,
  });
  if (fit.design) showPicture(`/designs/${fit.design}.svg?plain=true`);
  else if (fit.fraction) showPicture(`${fitPath}/picture.svg?v=${fit.seconds}`);

  clearTimeout(pollTimer);
  if (!isEnded) pollTimer = setTimeout(pollFit, fit.state === "paused" ? RETRY_INTERVAL_MS : POLL_INTERVAL_MS);
}

/** Renders the fit that `fitPromise` resolves to, unless a newer request has started. */
async function updateFit(fitPromise) {
  const requestId = ++latestRequestId;
  const updatedFit = await fitPromise;
  if (requestId !== latestRequestId) return;
  fit = updatedFit;
  renderFit();
}

async function pollFit() {
  const hadNoPicture = !requestedPicturePath;
  try {
    await updateFit(getResource(fitPath));
    if (hadNoPicture && fit.design) playAnimation(); // the fit finished before any progress was shown
  } catch (error) {
    if (error.status === 404) return isDeleted || showError(error);
    showMessage("The server cannot be reached. The fit will go on when it is back.", "warning");
    pollTimer = setTimeout(pollFit, RETRY_INTERVAL_MS);
  }
}

/** Posts `command` ("pause", "resume" or "cancel"). Polling continues if that fails. */
async function sendCommand(command) {
  clearTimeout(pollTimer);
  if (!(await runWithFeedback(() => updateFit(postResource(`${fitPath}/${command}`)).then(() => true)))) pollFit();
}

/** Downloads the design in the format `suffix`, or the fit's file of that name if `suffix` contains a dot. */
async function downloadResult(suffix) {
  const scale = Math.min(1, MAX_RASTER_SIZE / Math.max(picture.naturalWidth, picture.naturalHeight));
  const query = suffix !== "svg" && scale < 1 ? `?width=${Math.ceil(picture.naturalWidth * scale)}` : "";
  const response = await sendRequest(
    "GET",
    suffix.includes(".") ? `${fitPath}/${suffix}` : `/designs/${fit.design}.${suffix}${query}`,
  );
  saveFile(await response.blob(), `${fit.name.replace(/\.[^.]*$/, "")}-${fit.grammar}.${suffix}`);
}

continueForm.onsubmit = (event) => {
  event.preventDefault();
  const nonEmptyFields = [...new FormData(continueForm)].filter(([, value]) => value);
  const body = Object.fromEntries(nonEmptyFields.map(([name, value]) => [name, Number(value)]));
  createAndOpen("/fit", () => postResource(`${fitPath}/continuations`, body));
};
findElement("#breed").onclick = () =>
  createAndOpen("/lineages", () => postResource("/lineages", { design: fit.design }), "Growing the first designs…");
findElement("#pause").onclick = () => sendCommand(fit.state === "paused" ? "resume" : "pause");
findElement("#cancel").onclick = () => sendCommand("cancel");
findElement("#replay").onclick = playAnimation;
findElement("#delete").onclick = async () => {
  isDeleted = await promptDeleteFit(fit.id, fit.name);
  if (isDeleted) leavePage("/fit");
};
for (const button of findElements("[data-export]")) {
  button.onclick = () => runWithFeedback(() => downloadResult(button.dataset.export), "Making the file…");
}
divider.oninput = updateDivider;

photo.decode().then(() => picture.hidden && setAspectRatio(photo), showError);
renderFit();

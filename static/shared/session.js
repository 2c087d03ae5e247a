// Reports an expired session, and signs in again without leaving the page, so that unsaved input is kept.

import { API_PREFIX, getResource, postResource, setSessionExpiryHandler } from "./api.js";
import { cloneTemplate, findElement } from "./dom.js";
import { moveToastsToTopLayer, showStatus } from "./notifications.js";

const { userId } = findElement("#session-notice-template").dataset;
const failedImages = new Set();
let renewal; // Promise.withResolvers(), while the session is expired
let sessionCheck;

function showExpiryNotice() {
  if (!renewal) {
    renewal = Promise.withResolvers();
    findElement(".toasts").append(cloneTemplate("session-notice-template"));
  }
  const link = findElement("#session-notice a");
  link.href = `/sign-in?${new URLSearchParams({ next: location.pathname + location.search + location.hash })}`;
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openSignInDialog();
  };
  moveToastsToTopLayer();
  return renewal.promise;
}

function openSignInDialog() {
  const dialog = document.body.appendChild(cloneTemplate("sign-in-dialog-template"));
  const submitButton = findElement(".primary", dialog);
  dialog.onclose = () => dialog.remove();
  dialog.onkeydown = (event) => event.stopPropagation(); // the page's keyboard shortcuts do not apply here
  findElement("[type=button]", dialog).onclick = () => dialog.close();
  findElement("form", dialog).onsubmit = async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    try {
      await postResource("/session", Object.fromEntries(new FormData(event.target)));
      resumeSession();
    } catch (error) {
      Object.assign(findElement(".error", dialog), { textContent: error.message, hidden: false });
      submitButton.disabled = false;
      findElement("[type=password]", dialog).select();
    }
  };
  dialog.showModal();
}

function resumeSession() {
  if (!renewal) return;
  findElement("#sign-in-dialog")?.close();
  findElement("#session-notice").remove();
  renewal.resolve();
  renewal = undefined;
  for (const image of failedImages) image.setAttribute("src", image.src);
  failedImages.clear();
  showStatus("You are signed in again.");
}

/** Detects a sign-in in another tab. Waiting requests are never sent as a different user. */
async function checkForSignIn() {
  if (!renewal) return;
  const user = await fetch(`${API_PREFIX}/session`)
    .then((response) => response.json())
    .catch(() => null);
  if (user?.id === userId) resumeSession();
}

/** An image's error event has no status, so one API request finds out whether the session is the cause. */
function handleImageError({ target }) {
  if (!(target instanceof HTMLImageElement && target.src.startsWith(location.origin + API_PREFIX))) return;
  failedImages.add(target);
  sessionCheck ??= getResource("/session")
    .catch(() => {})
    .finally(() => {
      failedImages.clear();
      sessionCheck = undefined;
    });
}

setSessionExpiryHandler(showExpiryNotice);
addEventListener("focus", checkForSignIn);
addEventListener("error", handleImageError, { capture: true });

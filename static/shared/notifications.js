// Toast notifications for status, progress and errors.

import { ApiError, SessionExpiredError } from "./api.js";
import { createElement, findElement } from "./dom.js";

const STATUS_DURATION_MS = 3000;
const PROGRESS_DELAY_MS = 400; // an action that finishes sooner shows no progress message

const toasts = findElement(".toasts");
const statusRegion = findElement("#status");
const errorRegion = findElement("#errors");
let statusTimer;

/** Moves the toasts into the topmost modal dialog, which would otherwise cover them, or back to the body. */
export function moveToastsToTopLayer() {
  const host = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.body;
  if (toasts.parentNode === host) return;
  host.append(toasts);
  host.addEventListener("close", moveToastsToTopLayer, { once: true });
}

function setStatus(...content) {
  clearTimeout(statusTimer);
  moveToastsToTopLayer();
  const notice = createElement("p", { className: "notice" }, ...content);
  statusRegion.replaceChildren(notice);
  return notice;
}

/** Shows `text` for STATUS_DURATION_MS. */
export function showStatus(text) {
  const notice = setStatus(text);
  statusTimer = setTimeout(() => notice.remove(), STATUS_DURATION_MS);
}

/**
 * Shows `error` until it is dismissed or the next action starts. `error.action`, if set, holds the properties of a
 * button to show with it.
 */
export function showError(error) {
  if (error instanceof SessionExpiredError && findElement("#session-notice")) return; // that notice has the sign-in link
  const content = createElement(
    "div",
    {},
    createElement("p", {}, error.message ?? error),
    error.excerpt && createElement("pre", { tabIndex: 0 }, error.excerpt),
    error.suggestion && createElement("p", {}, error.suggestion),
    error.action && createElement("button", { className: "button primary error-action", ...error.action }),
  );
  const dismissButton = createElement("button", { className: "button", onclick: clearError }, "Dismiss");
  moveToastsToTopLayer();
  errorRegion.replaceChildren(createElement("div", { className: "notice error" }, content, dismissButton));
}

export function clearError() {
  errorRegion.replaceChildren();
}

/**
 * Awaits `action()` and returns its result, showing `progressMessage` after PROGRESS_DELAY_MS. If it throws, shows the
 * error and returns undefined.
 */
export async function runWithFeedback(action, progressMessage = "Working…") {
  let notice;
  const spinner = createElement("span", { className: "spinner" });
  const progressTimer = setTimeout(() => (notice = setStatus(spinner, progressMessage)), PROGRESS_DELAY_MS);
  clearError();
  try {
    return await action();
  } catch (error) {
    showError(error);
    if (!(error instanceof ApiError)) reportError(error);
  } finally {
    clearTimeout(progressTimer);
    notice?.remove();
  }
}

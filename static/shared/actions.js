// Runs one action of a page at a time, so that a repeated click or key press sends no second request.

import { runWithFeedback } from "./notifications.js";

let isRunning = false;
let isNavigating = false;

/** Like `runWithFeedback`, but skips `action` and returns undefined while another runs or the page is unloading. */
export async function runExclusive(action, progressMessage) {
  if (isRunning || isNavigating) return;
  isRunning = true;
  try {
    return await runWithFeedback(action, progressMessage);
  } finally {
    isRunning = false;
  }
}

/** Replaces the page with `url`, or reloads it, and blocks actions until it has unloaded. */
export function leavePage(url) {
  isNavigating = true;
  if (url) location.replace(url);
  else location.reload();
}

/** Calls `create` exclusively, then opens the page `pathPrefix`/ID of the resource that it returns. */
export function createAndOpen(pathPrefix, create, progressMessage) {
  return runExclusive(async () => {
    const { id } = await create();
    isNavigating = true;
    location.assign(`${pathPrefix}/${id}`);
  }, progressMessage);
}

addEventListener("pageshow", () => (isNavigating = false));

// The REST API client. Paths are relative to API_PREFIX, and every failure is thrown as an ApiError.

export const API_PREFIX = "/api/v1";

const REPLAYED_METHODS = ["GET", "PUT"]; // idempotent, and sent by polling and autosave
const READ_ONLY_POST_PATHS = ["/checks", "/samples", "/inspections"];
let waitForSignIn;

/** `handler` is called when a request finds the session expired, and resolves once the user has signed in again. */
export function setSessionExpiryHandler(handler) {
  waitForSignIn = handler;
}

/**
 * A failed request, with a `message` for the user. A grammar error also has `line`, `column`, `excerpt` and
 * `suggestion`.
 */
export class ApiError extends Error {
  constructor({ detail, status, line, column, excerpt, suggestion }) {
    super(detail);
    Object.assign(this, { status, line, column, excerpt, suggestion });
  }
}

/** Thrown for a request that needs sign-in and cannot be resent automatically. */
export class SessionExpiredError extends ApiError {
  constructor() {
    super({ status: 401, detail: "Your session has expired. Sign in, then try again." });
  }
}

/**
 * Sends `body` (FormData, or a value to encode as JSON) to `path` and returns the successful Response. If the session
 * has expired, an idempotent request is resent after sign-in, and any other throws SessionExpiredError.
 */
export async function sendRequest(method, path, body) {
  const options = { method, body };
  if (body !== undefined && !(body instanceof FormData)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(API_PREFIX + path, options).catch(() => {
    throw new ApiError({ detail: "The server cannot be reached. Check that it is running, and try again." });
  });
  if (response.ok) return response;
  if (response.headers.has("Svgarden-Sign-In")) {
    const signInPromise = waitForSignIn?.();
    const isReplayable = REPLAYED_METHODS.includes(method) || READ_ONLY_POST_PATHS.includes(path);
    if (!signInPromise || !isReplayable) throw new SessionExpiredError();
    await signInPromise;
    return sendRequest(method, path, body);
  }
  const { status } = response;
  const problemDetails = await response.json().catch(() => ({}));
  throw new ApiError({ status, detail: `The server answered with status ${status}.`, ...problemDetails });
}

/** Like `sendRequest`, but returns the parsed JSON body, or null for status 204. */
async function requestJson(method, path, body) {
  const response = await sendRequest(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const getResource = (path) => requestJson("GET", path);
export const postResource = (path, body) => requestJson("POST", path, body);
export const patchResource = (path, body) => requestJson("PATCH", path, body);
export const deleteResource = (path) => requestJson("DELETE", path);

/** Posts `file` to `path` as the multipart field "file". */
export function uploadFile(path, file) {
  const formData = new FormData();
  formData.append("file", file);
  return postResource(path, formData);
}

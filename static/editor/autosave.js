// Saves a draft to the server. Unsaved content is kept in localStorage, so that it survives a reload.

import { getResource, sendRequest } from "../shared/api.js";
import { findElement } from "../shared/dom.js";
import { showStatus } from "../shared/notifications.js";

const SAVE_DELAY_MS = 500;
const RETRY_DELAY_MS = 3000;

/** Saves the content of one draft, in order, and retries after network and server errors. */
export class Autosave {
  #path;
  #revision;
  #storagePrefix;
  #storageKey;
  #unsavedContent;
  #savePromise = Promise.resolve();
  #timer;
  #statusText = findElement("#save-status");

  constructor({ id, revision }) {
    this.#path = `/drafts/${id}`;
    this.#revision = revision;
    this.#storagePrefix = `unsaved:${id}:`;
    this.#storageKey = this.#storagePrefix + Date.now(); // unique per tab
    this.#statusText.textContent = "Saved";
    document.addEventListener("visibilitychange", () => this.flush().catch(() => {}));
  }

  /** Saves the content that closed or reloaded tabs left in localStorage. */
  async recoverUnsaved() {
    for (const key of Object.keys(localStorage).sort()) {
      if (!key.startsWith(this.#storagePrefix)) continue;
      await sendRequest("PUT", this.#path, JSON.parse(localStorage[key]));
      localStorage.removeItem(key);
    }
  }

  /** Stores `content` in localStorage, and saves it to the server within SAVE_DELAY_MS. */
  scheduleSave(content) {
    this.#unsavedContent = content;
    this.#statusText.textContent = "Saving…";
    try {
      localStorage[this.#storageKey] = JSON.stringify({ ...content, revision: this.#revision });
    } catch {
      onbeforeunload = (event) => event.preventDefault(); // localStorage is full, so confirm before unloading
    }
    this.#timer ??= setTimeout(() => this.flush().catch(() => {}), SAVE_DELAY_MS);
  }

  /** Saves immediately. Resolves once the server has all scheduled content. */
  flush() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#savePromise = this.#savePromise.catch(() => {}).then(() => this.#saveContent()));
  }

  /** Returns the server's draft if its revision is newer and this tab has no unsaved content, and otherwise null. */
  async fetchNewerDraft() {
    const draft = await getResource(this.#path);
    if (this.#unsavedContent || draft.revision <= this.#revision) return null;
    this.#revision = draft.revision;
    return draft;
  }

  /** Clears the unsaved state. Call it when the editor's content equals the server's. */
  markSaved() {
    this.#unsavedContent = onbeforeunload = null;
    localStorage.removeItem(this.#storageKey);
    this.#statusText.textContent = "Saved";
  }

  async #saveContent() {
    const content = this.#unsavedContent;
    if (!content) return;
    try {
      const response = await sendRequest("PUT", this.#path, { ...content, revision: this.#revision });
      const { revision, crossed: hasConflict } = await response.json();
      this.#revision = revision;
      if (hasConflict) showStatus("This draft was also edited in another tab. That text is under Versions.");
      if (content === this.#unsavedContent) this.markSaved();
    } catch (error) {
      this.#statusText.textContent = `Not saved. ${error.message}`;
      if (!(error.status < 500)) this.#timer ??= setTimeout(() => this.flush().catch(() => {}), RETRY_DELAY_MS);
      throw error;
    }
  }
}

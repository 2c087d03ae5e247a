// The dialog that lists, previews, creates and restores a draft's versions.

import { getResource, postResource } from "../shared/api.js";
import { formatTimestamp } from "../shared/dates.js";
import { findElement } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

/**
 * Binds the dialog to draft `draftId`. It flushes `autosave` before each action, and awaits `onRestore` after a
 * restore.
 */
export function initialiseVersionDialog(draftId, autosave, onRestore) {
  const versionsPath = `/drafts/${draftId}/versions`;
  const dialog = findElement("#versions");
  const versionList = findElement("#version-list");
  const labelInput = findElement("#version-form input");

  async function showSelectedVersion() {
    const version = await getResource(`${versionsPath}/${versionList.value}`);
    if (version.id === versionList.value) findElement("#version-text").value = version.text;
  }

  async function loadVersions() {
    const { items } = await getResource(versionsPath);
    versionList.replaceChildren(
      ...items.map((item) => new Option(`${item.label} · ${formatTimestamp(item.created)}`, item.id)),
    );
    versionList.selectedIndex = 0;
    await showSelectedVersion();
  }

  const runAfterSave = (action) => runWithFeedback(() => autosave.flush().then(action));

  versionList.onchange = () => runWithFeedback(showSelectedVersion);
  findElement("#show-versions").onclick = () => runAfterSave(() => loadVersions().then(() => dialog.showModal()));
  findElement("#version-form").onsubmit = (event) => {
    event.preventDefault();
    runAfterSave(async () => {
      await postResource(versionsPath, { label: labelInput.value.trim() || undefined });
      labelInput.value = "";
      await loadVersions();
    });
  };
  findElement("#restore").onclick = () =>
    runAfterSave(async () => {
      await postResource(`${versionsPath}/${versionList.value}/restore`);
      await onRestore();
      dialog.close();
    });
}

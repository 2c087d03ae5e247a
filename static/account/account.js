// The account page. It reloads after a change, because its lists are rendered on the server.

import { leavePage, runExclusive } from "../shared/actions.js";
import { ApiError, deleteResource, patchResource, postResource, sendRequest } from "../shared/api.js";
import { showPrompt } from "../shared/dialogs.js";
import { findElement, findElements, getPublicUrl, ignoreRepeatedClicks } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { showStatus } from "../shared/notifications.js";

const publicUrl = getPublicUrl(findElement("#account"));

ignoreRepeatedClicks(document);

/** Calls `handler(fields, form)` when the form at `selector`, if the page has it, is submitted. */
function bindSubmitHandler(selector, handler) {
  findElement(selector)?.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(Object.fromEntries(new FormData(event.target, event.submitter)), event.target);
  });
}

/** Shows a new token or link, and revokes it at `path` if the user cancels. */
async function showSecret({ title, detail, value, path, noun: secretName }) {
  detail += " Copy it now: it is not shown again. Cancel revokes it.";
  if (await showPrompt({ title, detail, action: "Done", value, readOnly: true })) leavePage();
  else await revokeSecret(path, secretName);
}

/** Deletes the token or invitation at `path`. A failure is shown with a button to retry. */
function revokeSecret(path, secretName) {
  return runExclusive(async () => {
    try {
      await deleteResource(path);
    } catch (error) {
      if (error.status === 404) return; // already revoked in another tab
      const action = { textContent: "Revoke it", onclick: () => revokeSecret(path, secretName) };
      throw Object.assign(new ApiError({ detail: `The ${secretName} is still valid. ${error.message}` }), { action });
    }
    showStatus(`The ${secretName} is revoked.`);
  });
}

/** Browsers ignore the server's Clear-Site-Data header over plain HTTP. */
function clearBrowserStorage() {
  localStorage.clear();
  sessionStorage.clear();
}

for (const button of findElements("[data-remove]")) {
  button.onclick = async () => {
    if (!(await showPrompt({ title: button.dataset.confirmation, action: button.textContent }))) return;
    runExclusive(() => deleteResource(button.dataset.remove).then(() => leavePage()));
  };
}

for (const button of findElements("[data-invite]")) {
  button.onclick = async () => {
    const user = button.dataset.invite || null;
    const invitation = await runExclusive(() => postResource("/invitations", { user }));
    if (!invitation) return;
    showSecret({
      title: user ? `Pass this link to ${user}` : "Pass on this link",
      detail: `It ${user ? "sets a new password" : "creates an account"}, and works once, within a week.`,
      value: `${publicUrl}/join#${invitation.secret}`,
      path: `/invitations/${invitation.id}`,
      noun: "link",
    });
  };
}

bindSubmitHandler("#add-token", async (fields) => {
  const token = await runExclusive(() => postResource("/tokens", fields));
  if (!token) return;
  showSecret({
    title: "Your new token",
    detail: "Keep it as you would a password.",
    value: token.secret,
    path: `/tokens/${token.id}`,
    noun: "token",
  });
});

bindSubmitHandler("#change-password", (fields, form) =>
  runExclusive(async () => {
    const revokeTokens = "revoke_tokens" in fields;
    await postResource("/account/password", { ...fields, revoke_tokens: revokeTokens });
    form.reset();
    if (revokeTokens) findElement("#token-list").replaceChildren();
    const tokenStatus = revokeTokens ? "are revoked" : "stay valid";
    showStatus(`Your password is changed, and other browsers are signed out. Your API tokens ${tokenStatus}.`);
  }),
);

bindSubmitHandler("#delete-data", async ({ password, account }) => {
  const deletesAccount = account !== undefined;
  const title = deletesAccount ? "Delete your account and all your work?" : "Delete all your work?";
  if (!(await showPrompt({ title, detail: "This cannot be undone.", action: "Delete" }))) return;
  runExclusive(async () => {
    await postResource("/account/erasure", { password, account: deletesAccount });
    clearBrowserStorage();
    leavePage("/");
  });
});

// Fetched first, so that an error is shown with its cause and not as a failed download.
findElement("#export").onclick = (event) => {
  event.preventDefault();
  runExclusive(async () => {
    const response = await sendRequest("GET", "/account/export.zip");
    saveFile(await response.blob(), "svgarden.zip");
  }, "Making the archive…");
};

findElement("#open-styles")?.addEventListener("change", async ({ target }) => {
  const { checked } = target;
  const isSaved = await runExclusive(() => patchResource("/server", { open_styles: checked }).then(() => true));
  if (isSaved) showStatus(checked ? "Anyone can now fetch seeded pictures." : "Pictures need sign-in again.");
  else target.checked = !checked;
});

findElement("#sign-out")?.addEventListener("click", () =>
  runExclusive(async () => {
    await deleteResource("/session");
    clearBrowserStorage();
    leavePage("/sign-in");
  }),
);

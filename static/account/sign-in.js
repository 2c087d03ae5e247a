// The sign-in, registration and password reset forms.

import { leavePage, runExclusive } from "../shared/actions.js";
import { postResource } from "../shared/api.js";
import { cloneTemplate, findElement, ignoreRepeatedClicks } from "../shared/dom.js";

const form = findElement("#sign-in-form");
const invitation = location.hash.slice(1);
const isRegistration = location.pathname === "/join";

/** Returns the URL in the `next` query parameter if it has this origin, and otherwise "/". */
function getRedirectUrl() {
  const nextUrl = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  return nextUrl?.origin === location.origin ? nextUrl.href : "/";
}

/** The secret is in the URL's fragment, so the server cannot choose the form when it renders the page. */
async function showInvitationForm() {
  try {
    const { user } = await postResource("/invitation-lookups", { invitation });
    form.replaceChildren(cloneTemplate(user === null ? "join-template" : "reset-template"));
    if (user !== null) findElement("#account-name").textContent = form.elements.name.value = user;
    findElement("input:not([readonly])", form).focus();
  } catch (error) {
    form.replaceChildren(cloneTemplate("link-error-template"));
    findElement("[role=alert]", form).textContent = error.message;
  }
  document.title = `${findElement("h1", form).textContent} · svgarden`;
}

ignoreRepeatedClicks(form);
form.onsubmit = (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  runExclusive(async () => {
    if (isRegistration) {
      await postResource("/users", { ...fields, invitation, revoke_tokens: "revoke_tokens" in fields });
    } else await postResource("/session", fields);
    leavePage(getRedirectUrl());
  });
};

if (isRegistration) {
  addEventListener("hashchange", () => location.reload()); // another link was opened in this tab
  showInvitationForm();
}

// The page of a shared design. Breeding first copies the design into the user's account.

import { postResource } from "../shared/api.js";
import { findElement } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

findElement("#breed-design")?.addEventListener("click", ({ target }) =>
  runWithFeedback(async () => {
    const copiedDesign = await postResource(`/shares/${target.dataset.share}/copies`);
    const lineage = await postResource("/lineages", { design: copiedDesign.id });
    location.assign(`/lineages/${lineage.id}`);
  }),
);

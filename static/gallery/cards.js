// The pages that list cards: styles, saved designs and similar designs.

import { createLineageFromGrammar, openLineage } from "../shared/create-lineage.js";
import { formatTimestamp } from "../shared/dates.js";
import { findElements } from "../shared/dom.js";
import { openDraft } from "../shared/drafts.js";
import { promptDelete, promptRename } from "../shared/resource-actions.js";

for (const button of findElements("[data-grammar]")) {
  button.onclick = () => openLineage(() => createLineageFromGrammar(button.dataset.grammar));
}

for (const button of findElements("[data-edit]")) button.onclick = () => openDraft({ grammar: button.dataset.edit });

for (const button of findElements("[data-collection]")) {
  const promptAction = button.name === "rename" ? promptRename : promptDelete;
  button.onclick = async () => {
    if (await promptAction(button.dataset.collection, button.dataset)) location.reload();
  };
}

for (const time of findElements("time")) {
  time.dateTime = new Date(time.dataset.seconds * 1000).toISOString();
  time.textContent = formatTimestamp(time.dataset.seconds);
}

// A grammar may produce no SVG. Its card then shows a message instead of a broken image.
for (const image of findElements(".thumbnail-card img")) {
  image.onerror = () => image.replaceWith("No picture");
  if (image.complete && !image.naturalWidth) image.decode().catch(image.onerror);
}

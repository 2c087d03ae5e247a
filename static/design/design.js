// The page of a single design.

import { postResource } from "../shared/api.js";
import { openLineage } from "../shared/create-lineage.js";
import { getDesignTitle } from "../shared/designs.js";
import { findElement } from "../shared/dom.js";
import { Viewer } from "./viewer.js";

/** Creates a lineage from `design`. With a `subtreeIndex`, also breeds a generation that resamples that subtree. */
async function createLineageFromDesign(design, subtreeIndex) {
  const lineage = await postResource("/lineages", { design: design.id });
  if (subtreeIndex !== undefined) {
    await postResource(`/lineages/${lineage.id}/generations`, { picks: [design.id], part: subtreeIndex });
  }
  return lineage;
}

new Viewer({
  onBreed: (design, subtreeIndex) => openLineage(() => createLineageFromDesign(design, subtreeIndex)),
  onChange: (design) => (document.title = `${getDesignTitle(design)} · svgarden`),
  onDelete: () => location.replace("/library?shelf=designs"),
}).showDesign(JSON.parse(findElement("#design").dataset.design));

// The text around the studio's grid: the generation number, the hint and the warnings.

import { createElement, findElement } from "../shared/dom.js";

function getHintText({ designs, request }, markedIndexes) {
  if (!designs.length) return "Every design here was deleted. Undo, or open the family tree.";
  if (markedIndexes.size === 1) return "Mark another to cross them.";
  if (markedIndexes.size) return "Their children will take after each of them.";
  if (designs.length >= request.size) {
    return "Click a design to breed from it, or mark several to cross them.";
  }
  const suggestion = request.locks.length ? " Unlock a trait for more." : "";
  return `This screen has only ${designs.length} of ${request.size} designs: no two may look the same.${suggestion}`;
}

/** Returns each distinct warning of `designs`, prefixed with the design numbers unless it applies to all. */
function collectWarnings(designs) {
  const occurrences = designs.flatMap(({ notes: warnings }, index) =>
    warnings.map((warning) => ({ warning, number: index + 1 })),
  );
  return [...Map.groupBy(occurrences, ({ warning }) => warning)].map(([warning, group]) => {
    if (group.length === designs.length) return warning;
    return `${group.length > 1 ? "Designs" : "Design"} ${group.map(({ number }) => number).join(", ")}: ${warning}`;
  });
}

/** Updates the text and buttons for a lineage's current generation and the Set `markedIndexes`. */
export function renderStatusText({ generation, grammar }, markedIndexes) {
  const label = `Generation ${generation.number}`;
  if (findElement("#generation").textContent !== label) findElement("#generation").textContent = label;
  findElement("#undo").ariaDisabled = !generation.parent;
  findElement("#hint").textContent = getHintText(generation, markedIndexes);
  findElement("#marked").hidden = !markedIndexes.size;
  findElement("#breed-marked").textContent =
    markedIndexes.size > 1 ? `Cross ${markedIndexes.size} designs` : "Breed from 1 design";

  const [firstWarning, ...otherWarnings] = [...collectWarnings(generation.designs), ...(grammar?.warnings ?? [])];
  findElement("#picture-warnings").hidden = !firstWarning;
  findElement("#picture-warnings").classList.toggle("single", !otherWarnings.length);
  findElement("#picture-warnings summary").textContent = otherWarnings.length
    ? `${firstWarning} (and ${otherWarnings.length} more)`
    : firstWarning;
  findElement("#picture-warnings ul").replaceChildren(
    ...otherWarnings.map((warning) => createElement("li", {}, warning)),
  );
}

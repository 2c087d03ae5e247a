// The tutorial's crossover and mutation demo: two parent gradients and their offspring, with each codon's origin.

import { postResource } from "../shared/api.js";
import { createElement, findElement, findElements } from "../shared/dom.js";
import { runWithFeedback } from "../shared/notifications.js";

const sliders = { crossover: findElement("#crossover"), mutation: findElement("#mutation") };
const demoRequest = { seed: 1, brood: 0 };
let selectedName = "Child 1";
let latestRequestId = 0;

function createOriginChip(origin, text) {
  const chip = createElement("span", {}, text);
  chip.dataset.origin = origin;
  return chip;
}

const countByOrigin = (codons, expectedOrigin) => codons.filter(({ origin }) => origin === expectedOrigin).length;

/** Selects the tile called `name`, and lists its `codons` in the table. */
function showCodonTable(name, codons) {
  selectedName = name;
  for (const tile of findElements(".gradient")) tile.ariaPressed = tile.name === name;
  findElement("#codon-table-title").textContent = `${name}, codon by codon`;
  const rows = codons.map(({ rule, codon, count: optionCount, value, origin }) => {
    const cells = [
      rule,
      `${codon} mod ${optionCount} = ${codon % optionCount}`,
      value,
      createOriginChip(origin, origin),
    ];
    return createElement("tr", {}, ...cells.map((content) => createElement("td", {}, content)));
  });
  findElement("#codon-rows").replaceChildren(...rows);
}

function createTile(name, { svg, codons }) {
  const [crossedCount, mutatedCount] = [countByOrigin(codons, "father"), countByOrigin(codons, "mutation")];
  const changes = [crossedCount && `${crossedCount} crossed`, mutatedCount && `${mutatedCount} mutated`].filter(
    Boolean,
  );
  const summary = name.startsWith("Child") && `: ${changes.join(", ") || "a copy"}`;
  return createElement(
    "button",
    { name, className: "gradient", onclick: () => showCodonTable(name, codons) },
    createElement("img", { alt: "", src: `data:image/svg+xml,${encodeURIComponent(svg)}` }),
    createElement(
      "span",
      { className: "codons", ariaHidden: true },
      ...codons.map(({ origin, value }) => createOriginChip(origin, value)),
    ),
    createElement("span", {}, createElement("b", {}, name), summary),
  );
}

function renderDemo({ mother: firstParent, father: secondParent, children }) {
  const individuals = [
    ["Mother", firstParent],
    ["Father", secondParent],
    ...children.map((child, index) => [`Child ${index + 1}`, child]),
  ];
  const tiles = individuals.map(([name, gradient]) => createTile(name, gradient));
  findElement("#parents").replaceChildren(...tiles.slice(0, 2));
  findElement("#children").replaceChildren(...tiles.slice(2));
  tiles.find(({ name }) => name === selectedName).click();
  const codons = children.flatMap((child) => child.codons);
  findElement("#codon-summary").textContent =
    `Of the children's ${codons.length} codons, ${countByOrigin(codons, "father")} came from the father ` +
    `and ${countByOrigin(codons, "mutation")} mutated.`;
}

async function requestOffspring() {
  for (const [name, slider] of Object.entries(sliders)) {
    demoRequest[name] = slider.valueAsNumber;
    findElement(`#${name}-value`).textContent = slider.ariaValueText = `${Math.round(demoRequest[name] * 100)}%`;
  }
  const requestId = ++latestRequestId;
  const demo = await runWithFeedback(() => postResource("/lessons/gradients", demoRequest));
  if (demo && requestId === latestRequestId) renderDemo(demo);
}

/** Increments `fieldName` of the request ("seed" for new parents, "brood" for new offspring), and sends it. */
function incrementField(fieldName) {
  demoRequest[fieldName] += 1;
  requestOffspring();
}

for (const slider of Object.values(sliders)) slider.oninput = requestOffspring;
findElement("#breed").onclick = () => incrementField("brood");
findElement("#new-parents").onclick = () => incrementField("seed");
requestOffspring();

// The family tree: a column for each generation, and a row for each branch.

import { getPictureUrl } from "../shared/designs.js";
import { createElement, findElement } from "../shared/dom.js";

const dialog = findElement("#family-tree");
const tree = findElement("#tree");

// Thumbnails are loaded only when their nodes are scrolled into view.
const visibilityObserver = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting || !target.dataset.thumbnailDesignId) continue;
      target.prepend(
        createElement("img", { src: getPictureUrl(target.dataset.thumbnailDesignId), alt: "", draggable: false }),
      );
      visibilityObserver.unobserve(target);
    }
  },
  { root: tree, rootMargin: "200px" },
);

/**
 * Sets `row`, `parentNode` and `firstChild` on `nodes`, and returns them in preorder. A first child shares its
 * parent's row.
 */
function layOutTree(nodes) {
  const childrenByParentId = Map.groupBy(nodes, (node) => node.parent);
  const stack = [...childrenByParentId.get(null)];
  const orderedNodes = [];
  let row = 1;
  while (stack.length) {
    const node = stack.pop();
    const children = childrenByParentId.get(node.id) ?? [];
    orderedNodes.push(Object.assign(node, { row, firstChild: children[0] }));
    for (const child of children.toReversed()) stack.push(Object.assign(child, { parentNode: node }));
    if (!children.length) row += 1;
  }
  return orderedNodes;
}

function createNodeButton(node, onSelect) {
  const { id, number, row, parentNode, cover: thumbnailDesignId } = node;
  const button = createElement(
    "button",
    { className: "generation-node", tabIndex: -1, ariaLabel: `Generation ${number}, branch ${row}` },
    createElement("span", {}, String(number)),
  );
  button.style.cssText = `--column: ${number - 1}; --row: ${row - 1}; --row-offset: ${row - (parentNode?.row ?? row)}`;
  if (thumbnailDesignId) button.dataset.thumbnailDesignId = thumbnailDesignId;
  button.onclick = () => {
    dialog.close();
    onSelect(id);
  };
  return button;
}

/** Returns the node that `key` moves to from `node`: its parent, its first child, or the nearest in an adjacent row. */
function findNeighbour(node, nodes, key) {
  const findNearestInRow = (row) =>
    nodes
      .filter((other) => other.row === row)
      .sort((a, b) => Math.abs(a.number - node.number) - Math.abs(b.number - node.number))[0];
  return {
    ArrowLeft: node.parentNode,
    ArrowRight: node.firstChild,
    ArrowUp: findNearestInRow(node.row - 1),
    ArrowDown: findNearestInRow(node.row + 1),
    Home: nodes[0],
  }[key];
}

/** Opens the dialog on `generations`, focused on `currentId`. `onSelect` receives the id of the clicked generation. */
export function showFamilyTree(generations, currentId, onSelect) {
  const nodes = layOutTree(generations);
  const currentNode = nodes.find(({ id }) => id === currentId);
  visibilityObserver.disconnect();
  for (const node of nodes) {
    node.button = createNodeButton(node, onSelect);
    node.button.onkeydown = (event) => {
      const next = findNeighbour(node, nodes, event.key);
      if (next) event.preventDefault();
      next?.button.focus();
    };
    visibilityObserver.observe(node.button);
  }
  for (let node = currentNode; node; node = node.parentNode) node.button.classList.add("ancestor");
  const initialButton = (currentNode ?? nodes[0]).button;
  Object.assign(initialButton, { tabIndex: 0, ariaCurrent: Boolean(currentNode) });
  tree.replaceChildren(...nodes.map(({ button }) => button));
  dialog.showModal();
  initialButton.scrollIntoView({ block: "center", inline: "center" });
  initialButton.focus();
}

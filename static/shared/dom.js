// DOM query and construction helpers. String children become text nodes and are never parsed as markup.

export const findElement = (selector, root = document) => root.querySelector(selector);
export const findElements = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Creates a `tag` element with `properties`, and appends the truthy `children`. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** Returns a copy of the first element in the <template> with the given `id`. */
export const cloneTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

/** Makes each button with a `data-close` attribute close its dialog. */
export function bindCloseButtons() {
  for (const button of findElements("[data-close]")) button.onclick = () => button.closest("dialog").close();
}

/** Returns the base URL for links that others open: `data-public-url` of `element`, or else this page's origin. */
export const getPublicUrl = (element) => element.dataset.publicUrl.replace(/\/$/, "") || location.origin;

/** Discards the second click of a double click on a button in `root`, which may have just appeared under the pointer. */
export function ignoreRepeatedClicks(root) {
  const discardRepeat = (event) => {
    if (event.detail < 2 || !event.target.closest(".button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  root.addEventListener("click", discardRepeat, { capture: true });
}

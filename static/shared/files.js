// Helpers for blobs, downloads and dragged files.

import { createElement } from "./dom.js";

const OBJECT_URL_LIFETIME_MS = 60_000; // long enough for the browser to start the download

/** Returns whether the drag `event` carries files. */
export const hasFiles = (event) => event.dataTransfer.types.includes("Files");

/** Makes the browser download `blob` as `fileName`. */
export function saveFile(blob, fileName) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

/** Shows `svgText` in `image`. An object URL has this page's origin, so only an <img>, which runs no script, gets it. */
export function showSvg(image, svgText) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(new Blob([svgText], { type: "image/svg+xml" }));
}

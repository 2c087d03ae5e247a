// Helpers for the API's design records.

import { API_PREFIX, patchResource } from "./api.js";

/** Returns the SVG URL of design `id`. All pages use this URL, so that they share the browser's cache entry. */
export const getPictureUrl = (id) => `${API_PREFIX}/designs/${id}.svg?plain=true`;

export const getDesignTitle = (design) => design.name || design.grammar;

/** Inverts `design.favourite` on the server, and updates `design` in place. */
export async function toggleFavourite(design) {
  Object.assign(design, await patchResource(`/designs/${design.id}`, { favourite: !design.favourite }));
}

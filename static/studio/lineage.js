// The API client for one lineage. It holds the lineage's record, including the current generation.

import { getResource, patchResource, postResource } from "../shared/api.js";

/** Has the fields of the API's lineage record, such as `id`, `name`, `grammar` and `generation`. */
export class Lineage {
  #path;
  #preview = null;

  constructor(record) {
    Object.assign(this, record);
    this.#path = `/lineages/${record.id}`;
  }

  /** Breeds from the designs at `parentIndexes`. `variation` has the request's `strength`, `locks` and `part`. */
  breedGeneration(parentIndexes, variation) {
    return postResource(`${this.#path}/generations?pictures=true`, this.#buildBreedRequest(parentIndexes, variation));
  }

  /** Asks the server to prefetch what `breedGeneration` would return. Errors are left for that call to report. */
  prefetchGeneration(parentIndexes, variation) {
    postResource(`${this.#path}/hints`, this.#buildBreedRequest(parentIndexes, variation)).catch(() => {});
  }

  /** The request names its generation, because another tab may have changed the lineage's current one. */
  #buildBreedRequest(parentIndexes, variation) {
    const selectedIds = parentIndexes.map((index) => this.generation.designs[index].id);
    return { picks: selectedIds, ...variation, generation: this.generation.id };
  }

  /** Evolves towards the colours and mood of `image`, or without one, towards the user's preference model. */
  runAutopilot({ strength, locks }, image) {
    const generation = this.generation.id;
    if (!image) return postResource(`${this.#path}/autopilot`, { strength, locks, generation });
    const formData = new FormData();
    for (const [name, value] of Object.entries({ image, strength, generation })) formData.append(name, value);
    for (const lock of locks) formData.append("locks", lock);
    return postResource(`${this.#path}/autopilot/image`, formData);
  }

  /**
   * Regenerates the designs with `parameters`. The result is a preview: the next update of the same fields replaces
   * it, so that consecutive edits add one node to the family tree.
   */
  async updateParameters(parameters) {
    const fieldNames = String(Object.keys(parameters).sort());
    const { id, parent } = this.generation;
    const replacesPreview = this.#preview?.id === id && this.#preview.fieldNames === fieldNames;
    const origin = replacesPreview ? { generation: parent, replaces: id } : { generation: id };
    const generation = await postResource(`${this.#path}/restylings?pictures=true`, { parameters, ...origin });
    this.#preview = { id: generation.id, fieldNames };
    return generation;
  }

  /** Prevents the current generation from being replaced, because its designs may now be linked to. */
  commitPreview() {
    this.#preview = null;
  }

  /** Makes `generationId` the lineage's current generation on the server, and returns that generation. */
  async selectGeneration(generationId) {
    this.commitPreview();
    return (await patchResource(this.#path, { generation: generationId })).generation;
  }

  async listGenerations() {
    return (await getResource(`${this.#path}/generations`)).items;
  }
}

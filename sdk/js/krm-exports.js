// Ties the guest's module to the export of a KRM function.

// biome-ignore assist/source/organizeImports: the globals must be there before the guest's top level runs
import { attempt } from "./attempt.js";
import * as guest from "../src/guest.js";
import { ResourceList } from "./krm.js";

/** @type {{transform(resources: ResourceList): void}} */
const { transform } = guest;
if (typeof transform !== "function") {
  throw new TypeError("src/guest.js must export a function named transform");
}

export const krmRunner = {
  run() {
    attempt(() => transform(new ResourceList()));
  },
};

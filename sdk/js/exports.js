// Ties the guest's module to the exports of a pipeline's step.

// biome-ignore assist/source/organizeImports: the globals must be there before the guest's top level runs
import { attempt } from "./attempt.js";
import * as guest from "../src/guest.js";
import { bytes } from "./checked.js";
import { Step } from "./step.js";

/** @type {{compose(step: Step): void, prepare?(input: unknown): Uint8Array}} */
const { compose, prepare } = guest;
if (typeof compose !== "function") {
  throw new TypeError("src/guest.js must export a function named compose");
}

export const runner = {
  run() {
    attempt(() => compose(new Step()));
  },
};

export const preparer = {
  /** @param {string | undefined} input */
  prepare(input) {
    return attempt(() => bytes(prepare?.(JSON.parse(input ?? "{}")) ?? new Uint8Array()));
  },
};

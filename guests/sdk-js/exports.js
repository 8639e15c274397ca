// Ties the guest's module to the component's exports.

// biome-ignore assist/source/organizeImports: the globals must be there before the guest's top level runs
import { start } from "./globals.js";
import * as guest from "../src/guest.js";
import { bytes } from "./checked.js";
import { StepError } from "./error.js";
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

/**
 * @template T
 * @param {() => T} call
 */
function attempt(call) {
  start();
  try {
    const result = call();
    if (result instanceof Promise) {
      throw new StepError("compose cannot be async; a guest has nothing to wait for");
    }
    return result;
  } catch (thrown) {
    if (thrown instanceof StepError) {
      throw { message: thrown.message, place: thrown.at === undefined ? undefined : { pointer: thrown.at } };
    }
    throw { message: report(thrown) };
  }
}

/**
 * Prints the stack, and gives the exception with the guest's innermost line.
 * @param {unknown} thrown
 */
function report(thrown) {
  const stack = thrown instanceof Error ? (thrown.stack ?? "") : "";
  const frames = stack.split("\n").filter((frame) => frame && !frame.includes("/sdk/exports.js:"));
  console.error([String(thrown), ...frames.map((frame) => frame.replace("(/", "("))].join("\n"));
  const own = /\(\/(src\/[^:]+):(\d+)/.exec(stack);
  return own ? `${String(thrown)} (${own[1]}, line ${own[2]})` : String(thrown);
}

import { optionalText } from "./checked.js";

/** Fails the step with a Fatal result. Users see the message, so keep secrets out of it. */
export class StepError extends Error {
  /**
   * @param {string} message The cause and the way out.
   * @param {{at?: string}} [place] A JSON Pointer to the part of the input that is at fault.
   */
  constructor(message, { at } = {}) {
    super(message);
    this.name = "StepError";
    this.at = optionalText(at);
  }
}

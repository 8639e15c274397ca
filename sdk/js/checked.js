// The bindings abort on a value of the wrong type, with no stack. These throw, and so show the line.

/** @param {string} value */
export function text(value) {
  if (typeof value !== "string") {
    throw new TypeError(`expected a string, not ${value === null ? "null" : typeof value}`);
  }
  return value.toWellFormed();
}

/** @param {string | undefined} value */
export function optionalText(value) {
  return value === undefined || value === null ? undefined : text(value);
}

/** @param {Uint8Array} value */
export function bytes(value) {
  if (!(value instanceof Uint8Array)) {
    throw new TypeError(`expected a Uint8Array, not ${value === null ? "null" : typeof value}`);
  }
  return value;
}

/**
 * JSON text. What JSON has no word for, such as undefined, is null.
 * @param {unknown} value
 */
export function json(value) {
  return JSON.stringify(value) ?? "null";
}

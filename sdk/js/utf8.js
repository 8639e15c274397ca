// QuickJS has no TextEncoder or TextDecoder, but its URI functions speak UTF-8.

/** @param {string} text */
export function toUtf8(text) {
  const bytes = unescape(encodeURIComponent(text.toWellFormed()));
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
}

/**
 * Throws a URIError if the bytes are not UTF-8.
 * @param {Uint8Array} bytes
 */
export function fromUtf8(bytes) {
  return decodeURIComponent(escape(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
}

// What QuickJS lacks, or would get wrong in a snapshot.

import { getStderr } from "wasi:cli/stderr@0.2.12";
import { getRandomU64 } from "wasi:random/random@0.2.12";
import { toUtf8 } from "./utf8.js";

/** The most that WASI takes in one blocking write. */
const MAX_WRITE = 4096;

/** A module's top level runs at build time, when no import can be called. */
let isRunning = false;

/** Marks the end of the build, and the start of a call from the host. */
export function start() {
  isRunning = true;
}

/** @param {unknown} value */
function show(value) {
  if (value instanceof Error) {
    return `${value}\n${value.stack}`;
  }
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return String(value);
  }
}

/** @param {unknown[]} values */
function log(...values) {
  if (!isRunning) {
    return;
  }
  const bytes = toUtf8(`${values.map(show).join(" ")}\n`);
  const stderr = getStderr();
  for (let at = 0; at < bytes.length; at += MAX_WRITE) {
    stderr.blockingWriteAndFlush(bytes.slice(at, at + MAX_WRITE));
  }
  stderr[Symbol.dispose]();
}

globalThis.console = { debug: log, error: log, info: log, log, warn: log };

// The snapshot holds the build's seed, which would give every run the same numbers.
const seededAtBuild = Math.random;
Math.random = () => (isRunning ? Number(getRandomU64() >> 11n) / 2 ** 53 : seededAtBuild());

/** Writes to the host's debug log. */
declare var console: Record<"debug" | "error" | "info" | "log" | "warn", (...values: unknown[]) => void>;

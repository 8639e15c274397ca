// Uses every part of the JavaScript SDK, as tour.py does for Python. The input's `do` names a mishap.

import { COMPOSITE, fromUtf8, Source, StepError, toUtf8 } from "../sdk/index.js";

/** @import { Step } from "../sdk/index.js" */

/** @param {{word?: string}} settings */
export function prepare(settings) {
  return toUtf8(`prepared ${settings.word}`);
}

/** @param {Record<string, Record<string, number>>} values */
function innermost(values) {
  return values.absent.field;
}

/** @param {Step} step */
export function compose(step) {
  const input = /** @type {{do?: string, source: string}} */ (step.input());
  switch (input.do) {
    case "throw":
      innermost({});
      break;
    case "refuse":
      throw new StepError("refused", { at: "/do" });
    case "mistype":
      step.composite().require("/spec/region", "number");
      break;
    case "misread":
      new Source(input.source).read("absent.txt");
      break;
    case "misname":
      step.desired(JSON.parse("null"));
      break;
    case "gamble":
      console.log(Math.random());
      return;
    case "loop":
      for (;;) {}
  }

  const found = step.require("maps", { apiVersion: "v1", kind: "ConfigMap", labels: { team: "a" } });
  if (!found) {
    return;
  }
  const source = new Source(input.source);
  const bucket = step.desired("bucket");
  bucket.setBody({ apiVersion: "v1", kind: "Bucket" });
  bucket.setReady(true);
  step.desired("dropped").setBody({});
  step.desired("dropped").remove();
  step.desired(COMPOSITE).setConnectionDetails({ text: "é", bytes: toUtf8("b") });
  step.setContext("dropped", 1);
  step.removeContext("dropped");
  step.setContext("seen", {
    prepared: fromUtf8(step.prepared()),
    maps: found.map((item) => item.require("/metadata/name", "string")),
    specKeys: step.composite().part("/spec")?.keys(),
    absent: [step.composite().get("/absent"), step.context("absent"), step.credential("absent")],
    observed: [step.observedNames(), step.observed("bucket").connectionDetails()],
    desired: [step.desiredNames(), bucket.ready(), bucket.body()?.value()],
    details: fromUtf8(step.desired(COMPOSITE).connectionDetails().text),
    password: fromUtf8(step.credential("login")?.password ?? new Uint8Array()),
    request: [step.tag(), step.carries("observed"), step.carries("desired")],
    requiredDetails: step.requiredDetails("maps").map((it) => [it.connectionDetails, it.ready]),
    contextKeys: step.contextKeys(),
    files: [source.isFolder("."), source.names("."), fromUtf8(source.read("note.txt"))],
    schema: step.requireSchema("schema", { apiVersion: "v1", kind: "Absent" }) ?? null,
  });
  step.report("Fine", "all is well");
  step.warn("Careful", "mind the gap");
  step.addCondition("Toured", true, { reason: "Done", claim: true });
  step.setOutput({ done: true });
  step.setTtl({ seconds: 1.5 });
}

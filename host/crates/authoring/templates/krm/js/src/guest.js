// Lowers each Deployment's replicas to a limit.

/** @import { ResourceList } from "../sdk/krm.js" */

/** @param {ResourceList} resources */
export function transform(resources) {
  // Bulkhead checks the config against input.schema.json first.
  const max = Number(resources.config().data.max);
  for (const item of resources.items().filter(({ kind }) => kind === "Deployment")) {
    const body = item.body();
    if (body.spec?.replicas > max) {
      body.spec.replicas = max;
      item.setBody(body);
      resources.report("info", `lowered to ${max}`, { about: item, field: "spec.replicas" });
    }
  }
}

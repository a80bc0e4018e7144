// A Node tool's turn, in a process of its own as Moonhand's is: it loads one tool and shares no event loop with the
// server. lua/passes.lua takes the same steps.

/** @import { Launch, Plan } from "../harness/types.js" */

/** @type {{ tool: string, options: object, workload: string, plan: Plan, browser: string | Launch }} */
const { tool, options, workload, plan, browser } = JSON.parse(process.argv[2]);
const { attach, launch, site } = await import(`./${tool}.js`);

if (workload === "site" || workload === "launch") {
  console.log(JSON.stringify({ read: await (workload === "site" ? site : launch)(browser, plan, options) }));
} else {
  const driver = await attach(browser, plan.viewport, { ...options, near: plan.near });
  for (const input of plan.passes) {
    await driver.navigate(plan.url);
    await driver.evaluate(plan.before);
    const start = performance.now();
    const read = await driver[workload](input);
    const ms = performance.now() - start;
    console.log(JSON.stringify({ ms, read, after: await driver.evaluate(plan.after) }));
  }
  await driver.detach();
}

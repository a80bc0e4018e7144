// Usage: node mcp.mjs MOONHAND SHOP. Buys a lamp through `moonhand mcp`, with the official SDK's client.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, shop] = process.argv.slice(2);
const args = ["mcp", "--allow-domain", "127.0.0.1", "--secret", "SHOP_PASSWORD"];
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

async function call(name, input, isError = false) {
  const result = await client.callTool({ name, arguments: input });
  const text = result.content.map((part) => part.text).join("\n");
  assert.equal(result.isError, isError, text);
  return text;
}
const lua = (code, isError) => call("run_lua", { code }, isError);

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), ["help", "outline", "run_lua", "screenshot"]);
assert.match(client.getInstructions(), /get_by_label.*secrets: SHOP_PASSWORD/s);
assert.match(await call("help", { name: "expect_download" }), /download folder/);

assert.match(await lua(`page:navigate("${shop}index.html")`), /^response 200/);
const [, email] = /textbox "Email".*?(e\d+)\]/.exec(await call("outline", {}));
await lua(`local wanted = "Moon Lamp"
  locator("ref=${email}"):fill("ada@example.com")
  page:get_by_label("Password"):fill(secret("SHOP_PASSWORD"))`);
assert.equal(await lua("page:get_by_label('Password'):input_value()"), "***");
await lua(`act("click Sign in")
  locator("li"):filter({ has_text = wanted }):get_by_role("button"):click()
  act("click Cart")`);
assert.equal(await lua("print('in the cart') return locator('td.name'):all_texts()"), 'in the cart\n["Moon Lamp"]');
assert.doesNotMatch(await call("outline", { scope: "table" }), /Sign out/);

const [picture] = (await client.callTool({ name: "screenshot", arguments: {} })).content;
assert.equal(Buffer.from(picture.data, "base64").toString("latin1", 1, 4), "PNG");

const pictureOf = async (text) => {
  await lua(`page:evaluate("(text) => { window.shown ??= document.body.appendChild(document.createElement('p'));"
    .. "shown.style.cssText = 'position: fixed; inset: 0 auto auto 0; width: 600px'; shown.textContent = text }", ${text})`);
  return (await client.callTool({ name: "screenshot", arguments: {} })).content[0].data;
};
const secretAfter = (start) => `"${start} " .. secret("SHOP_PASSWORD")`;
assert.equal(await pictureOf(secretAfter("one")), await pictureOf(secretAfter("two")), "both are blacked out");
assert.notEqual(await pictureOf('"one"'), await pictureOf('"two"'));

assert.equal(await lua("pcall(error, 'boom')"), '[false,"boom"]');
await lua(`context:new_page():navigate("${shop}index.html")`);
const [, other] = /\[2\] \(shown here\).*?button "Sign in" (e\d+)/s.exec(await call("outline", {}));
assert.match(await lua(`locator("ref=${other}"):click()`, true), /^error\[stale\]/);
await lua("return __keep, { pass_on_waits = coroutine.resume }");
assert.equal(await lua("pass_on_waits == nil"), "true");

assert.match(await lua("io.open('a')", true), /^error\[permission\]: code:1/);
assert.match(await lua("('a'):rep(1e6)"), /960000 more bytes/);
assert.equal(await lua("wanted"), "Moon Lamp");
assert.match(await lua("configure({ timeout = 50 }) while true do end", true), /starts afresh/);
assert.match(await lua("return wanted == nil"), /are gone.*\ntrue/);
await client.close();

import { once } from "node:events";
import { connect, createServer } from "node:net";

/** @import { Socket } from "node:net" */

export const ROUND_TRIP_MS = 42;

/** @type {(from: Socket, to: Socket) => void} */
function carry(from, to) {
  from.setNoDelay(true);
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), ROUND_TRIP_MS / 2));
  from.on("close", () => setTimeout(() => to.end(), ROUND_TRIP_MS / 2));
  from.on("error", () => {});
}

/**
 * A loopback proxy that holds each chunk for half a round trip. It ends with this process.
 * @param {string} near The browser's address.
 * @returns {Promise<string>} The same browser's, through the proxy.
 */
export async function delayLine(near) {
  const url = new URL(near);
  const port = Number(url.port);
  const server = createServer((client) => {
    const browser = connect(port, "127.0.0.1");
    carry(client, browser);
    carry(browser, client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = String(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
  return url.href;
}

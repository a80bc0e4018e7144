import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { BENCHES, DOCS } from "./paths.js";

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
};

// The one change to the documentation: the crawl's proof that each document was given time to load.
const LOG_LOAD = `<script>addEventListener("load", () => {
  sessionStorage.loaded = (sessionStorage.loaded ?? "") + " " + location.pathname;
})</script>`;

/** @param {string} path Normalised by `URL`, so it has no `..`. */
async function read(path) {
  if (!path.startsWith("/docs/")) return readFile(join(BENCHES, "pages", path));
  const body = await readFile(join(DOCS, path.slice("/docs".length)));
  return extname(path) === ".html" ? body.toString().replace("</body>", `${LOG_LOAD}</body>`) : body;
}

/** Serves `pages/`, and the Python documentation under `/docs/`, on loopback. It ends with this process. */
export async function serve() {
  /** @type {Map<string, Promise<Buffer | string | null>>} */
  const bodies = new Map();
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "/", "http://127.0.0.1").pathname;
    if (!bodies.has(path))
      bodies.set(
        path,
        read(path).catch(() => null),
      );
    const body = await bodies.get(path);
    response.writeHead(body === null ? 404 : 200, {
      "content-type": TYPES[extname(path)] ?? "application/octet-stream",
      // A link always fetches its document, so the first tool to visit it leaves nothing for the next.
      "cache-control": extname(path) === ".html" ? "no-cache" : "max-age=3600",
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}

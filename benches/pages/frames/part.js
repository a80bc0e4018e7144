// One document's part of the form. It keeps its own record, so that nothing crosses a frame while a tool is timed.

const root = /** @type {ShadowRoot} */ (document.querySelector("contact-part")?.shadowRoot);
const field = /** @type {HTMLInputElement} */ (root.querySelector("input"));
const child = document.querySelector("iframe");

/** @type {string[]} Built from input events, as a framework's state is: a value that is only assigned does not count. */
const entered = [];
/** @type {{ city: string | undefined, trusted: boolean }[]} */
const saved = [];

// The port is known only now.
if (child) child.src = `http://${child.dataset.host}:${location.port}/frames/${child.id}.html`;

field.addEventListener("input", () => {
  // A tool may empty the field first, or announce one value twice.
  if (field.value && field.value !== entered.at(-1)) entered.push(field.value);
});

root.querySelector("#save")?.addEventListener("click", ({ isTrusted }) => {
  saved.push({ city: entered.at(-1), trusted: isTrusted });
  /** @type {Element} */ (root.querySelector("#status")).textContent = `Saved ${entered.at(-1)}`;
});

/** @returns {Promise<object>} What this document and those inside it saw. */
async function seen() {
  if (!child) return { [field.id]: entered, saved };
  const { port1, port2 } = new MessageChannel();
  child.contentWindow?.postMessage("seen", "*", [port2]);
  const { data } = await new Promise((resolve) => {
    port1.onmessage = resolve;
  });
  return { [field.id]: entered, ...data };
}

addEventListener("message", async ({ data, ports }) => {
  if (data === "seen") ports[0].postMessage(await seen());
});

// Runs as any kind of worker, and calls the address in its own query.
const target = new URLSearchParams(location.search).get("to");
if (target.startsWith("ws")) new WebSocket(target);
else fetch(target, { mode: "no-cors" });

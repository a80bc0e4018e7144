import { EventEmitter, once } from "node:events";

/**
 * The smallest CDP client: commands, and the next event of a name.
 * @param {string} url
 */
export async function connect(url) {
  const socket = new WebSocket(url);
  /** @type {Map<number, (reply: { result?: any, error?: { message: string } }) => void>} */
  const waiting = new Map();
  const events = new EventEmitter();
  let lastId = 0;

  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.method) events.emit(message.method);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  };
  socket.onclose = () => {
    for (const settle of waiting.values()) settle({ error: { message: "The browser has gone." } });
  };
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () => reject(new Error(`Cannot connect to ${url}.`));
  });

  return {
    /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
    send: (method, params, sessionId) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        waiting.set(id, ({ result, error }) =>
          error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result),
        );
        socket.send(JSON.stringify({ id, method, params, sessionId }));
      }),
    next: (/** @type {string} */ event) => once(events, event),
    close: () => socket.close(),
  };
}

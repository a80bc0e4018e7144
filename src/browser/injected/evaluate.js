// The one piece that runs in the page's own world, round the script's JavaScript. The page may have
// replaced any builtin, so it leans on syntax alone. The result is one text, which the browser sends far
// sooner than a tree: `[` opens a list, `{` opens an object and `]` closes either; `"3:abc` is a string with its
// length; and any other value is `=`, its JSON and `:`.

/**
 * @param {() => unknown} compute
 * @param {...unknown} args For the result of `compute`, if that is a function.
 * @returns {Promise<{ tokens: string } | { thrown: string }>}
 */
async function evaluateAndFlatten(compute, ...args) {
  const DEEPEST = 1000;
  let tokens = "";

  /**
   * @param {any} given
   * @param {number} depth
   */
  function add(given, depth) {
    const value = typeof given?.toJSON === "function" && typeof given.length !== "number" ? given.toJSON() : given;
    if (typeof value !== "object" || value === null) {
      const text = typeof value === "string" ? value : typeof value === "bigint" ? `${value}` : null;
      const isPlain = typeof value === "boolean" || (typeof value === "number" && value - value === 0);
      tokens += text === null ? `=${isPlain ? value : null}:` : `"${text.length}:${text}`;
      return;
    }
    if (depth > DEEPEST) throw `the result refers to itself, or is nested more than ${DEEPEST} levels deep`;
    if (value.window === value || (typeof value.nodeType === "number" && typeof value.cloneNode === "function")) {
      throw "the result is a DOM object, which cannot leave the page; return data, such as its textContent";
    }
    if (value[Symbol.iterator]) {
      tokens += "[";
      if (typeof value.length === "number") for (let at = 0; at < value.length; at++) add(value[at], depth + 1);
      else for (const item of value) add(item, depth + 1);
    } else {
      tokens += "{";
      for (const key in value) {
        if (value[key] === undefined || typeof value[key] === "function") continue;
        tokens += `"${key.length}:${key}`;
        add(value[key], depth + 1);
      }
    }
    tokens += "]";
  }

  try {
    const result = compute();
    add(await (typeof result === "function" ? result(args[0], args[1]) : result), 1);
    return { tokens };
  } catch (thrown) {
    // The host takes an exception from here to mean that the source never ran.
    try {
      const error = /** @type {{ name?: string, message?: string } | null} */ (thrown);
      return { thrown: error?.message === undefined ? `${thrown}` : `${error.name ?? "Error"}: ${error.message}` };
    } catch {
      return { thrown: "it threw an object that has no text" };
    }
  }
}

// Conditions that `expect` and `wait_for` wait on.

/**
 * @typedef {{ is: "visible" | "attached" | "enabled" | "checked" }
 *   | { is: "text" | "value" | "title" | "url", match: TextMatch }
 *   | { is: "texts", matches: TextMatch[] }
 *   | { is: "attribute", name: string, match?: TextMatch }
 *   | { is: "count", count: number }} Condition
 */

/** @param {Element} matched */
function inputValue(matched) {
  const field = fieldFor(matched);
  if (field.matches("input, textarea, select")) return valueOfField(field);
  // A web component often wraps the real field.
  const inner = field.shadowRoot?.querySelectorAll("input, textarea, select");
  if (inner?.length === 1) return valueOfField(inner[0]);
  throw rejected(field, "the element is not an input, a textarea or a select", "use :inner_text()");
}

/** @param {Element} element */
function textToAssert(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement
    ? flatText(element)
    : shownText(element);
}

/**
 * Values and attributes are compared as they are, white space and all.
 * @param {TextMatch} match
 * @param {string} text
 */
function fitsExactly(match, text) {
  return typeof match.pattern === "string" ? match.pattern === text : matcher(match)(text);
}

/**
 * Whether a condition holds, and what was found. A missing element fails a condition and its opposite alike.
 * @param {Step[]} steps
 * @param {Condition} condition
 * @returns {[boolean, string]}
 */
function examine(steps, condition) {
  const elements = locate(steps);
  const quote = JSON.stringify;
  if (condition.is === "count" || condition.is === "texts") requireCensus();
  switch (condition.is) {
    case "title":
      return [matcher(condition.match)(document.title), quote(document.title)];
    case "url":
      return [fitsExactly(condition.match, location.href), location.href];
    case "count":
      return [elements.length === condition.count, `${elements.length}`];
    case "attached":
      return [elements.length > 0, elements.length ? describe(elements[0]) : "nothing"];
    case "texts": {
      const texts = elements.map(textToAssert);
      const { matches } = condition;
      return [texts.length === matches.length && texts.every((text, at) => matcher(matches[at])(text)), quote(texts)];
    }
  }
  const element = only(elements);
  switch (condition.is) {
    case "visible":
      return isVisible(element) ? [true, "it is visible"] : [false, "it is hidden"];
    case "enabled":
      return isDisabled(fieldFor(element)) ? [false, "it is disabled"] : [true, "it is enabled"];
    case "checked":
      return checkedState(checkableFor(element)) === true ? [true, "it is checked"] : [false, "it is not checked"];
    case "text": {
      const text = textToAssert(element);
      return [matcher(condition.match)(text), quote(text)];
    }
    case "value": {
      const value = inputValue(element);
      const secret = isValueHidden(fieldFor(element));
      return [fitsExactly(condition.match, value), secret ? `${value.length} characters` : quote(value)];
    }
    case "attribute": {
      const value = element.getAttribute(condition.name);
      if (value === null) return [false, "it has no such attribute"];
      return [!condition.match || fitsExactly(condition.match, value), quote(value)];
    }
  }
}

/**
 * @param {Step[]} steps
 * @param {{ condition: Condition, holds: boolean }} request
 */
function requireCondition(steps, { condition, holds }) {
  if (condition.is === "visible" && !holds && !locate(steps).some(isVisible)) return null;
  if (condition.is === "attached" && holds) some(locate(steps));
  const [outcome, found] = examine(steps, condition);
  if (outcome === holds) return null;
  // The host words the summary, since it knows how the condition was asked for.
  throw new Failure("timeout", "", { notes: [`found: ${found}`], passing: true });
}

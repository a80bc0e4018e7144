// Numbers that stand for elements, in an outline or between two calls. None is ever used twice.

class Numbering {
  /** @type {WeakMap<Element, number>} */
  #numbers = new WeakMap();
  /** @type {Map<number, WeakRef<Element>>} */
  #elements = new Map();
  #collected = new FinalizationRegistry((/** @type {number} */ number) => this.#elements.delete(number));
  next = 1;

  /** @param {Element} element */
  numberOf(element) {
    let number = this.#numbers.get(element);
    if (number === undefined) {
      number = this.next++;
      this.#numbers.set(element, number);
      this.#elements.set(number, new WeakRef(element));
      this.#collected.register(element, number);
    }
    return number;
  }

  /**
   * @param {number} number
   * @param {boolean} [evenIfRemoved]
   */
  elementOf(number, evenIfRemoved) {
    const element = this.#elements.get(number)?.deref();
    return evenIfRemoved || (element?.isConnected && element.ownerDocument === document) ? element : undefined;
  }
}

const refs = new Numbering();
/** For the host's own use, so that refs stay short. */
const slots = new Numbering();

/**
 * What the host calls this document in refs. The main frame has no number.
 * @type {number | undefined}
 */
let frameNumber;

/** @param {Element} element */
function refOf(element) {
  return `${frameNumber ? `f${frameNumber}` : ""}e${refs.numberOf(element)}`;
}

/** @param {{ frame?: number, number: number }} ref */
function elementOfRef({ frame, number }) {
  const element = refs.elementOf(number);
  if (element && frame === frameNumber) return element;
  throw new Failure("stale", "the element that the ref stood for is gone", {
    hint: "a ref lasts as long as its element and its document, in its own tab; take a new snapshot",
  });
}

/** @param {Element} element */
function slotOf(element) {
  return slots.numberOf(element);
}

/** @param {number} slot */
function elementOfSlot(slot) {
  const element = slots.elementOf(slot) ?? (slots.elementOf(slot, true) === heldElement ? heldElement : undefined);
  if (element) return element;
  throw new Failure("left", "the element was removed");
}

/**
 * An element that the host knows by the browser's id. It may be in no document, as a file chooser's input often is.
 * @type {Element | undefined}
 */
let heldElement;

/** @param {Element | undefined} element */
function hold(element) {
  heldElement = element;
}

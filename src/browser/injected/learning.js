// Working a recipe out from a model's answer.

/**
 * An answer, with each address as the ref that the model pointed at.
 * @typedef {{ text?: string, ref?: number, fields?: Record<string, Sample>, items?: Sample[] }} Sample
 */

/**
 * Classes with a digit, and those for stripes and states, differ between pages of one make.
 * @param {Element[]} elements
 */
function commonStep([first, ...rest]) {
  const isLasting = (/** @type {string} */ name) =>
    !/\d|^(odd|even|first|last|active|selected|current)$|^(is|has)-/.test(name);
  const classes = [...first.classList].filter(
    (name) => isLasting(name) && rest.every((it) => it.classList.contains(name)),
  );
  return [first.localName, ...classes].map((name) => CSS.escape(name)).join(".");
}

/**
 * @param {Element} base
 * @param {Element} element
 */
function pathBetween(base, element) {
  const steps = [];
  for (let at = /** @type {Element | null} */ (element); at && at !== base; at = parentOrHost(at))
    steps.unshift(commonStep([at]));
  return steps.join(" > ");
}

/**
 * The smallest elements under `base` that show a sample's value.
 * @param {Element} base
 * @param {Sample} sample
 */
function elementsShowing(base, { text, ref }) {
  if (ref !== undefined)
    return [refs.elementOf(ref)].filter((it) => it !== undefined).filter((it) => flatContains(base, it));
  if (!text) return [];
  const fields = queryCss(base, "input, textarea, select").filter((it) => shownValue(it) === text);
  const holders = [...queryText(base, { pattern: text, whole: false, ignore_case: false }), ...fields].filter(
    isRendered,
  );
  const whole = holders.filter((it) => textOfPlace(it) === text);
  return whole.length ? whole : holders.filter((it) => textOfPlace(it).includes(text));
}

/**
 * @param {Element[]} bases One, or each row of a list.
 * @param {Sample[]} samples The value in each.
 * @returns {ValueRecipe}
 */
function learnValue(bases, samples) {
  /** @param {Sample} sample */
  const wanted = ({ text, ref }) =>
    ref === undefined ? text : addressOf(refs.elementOf(ref) ?? document.documentElement);
  const first = samples.findIndex(wanted);
  if (first < 0) throw misfit("a field is always empty");
  const [base, sample] = [bases[first], samples[first]];
  const address = sample.ref !== undefined;
  const places = elementsShowing(base, sample)
    .slice(0, 8)
    .flatMap((element) => {
      const [prefix, ...after] = address ? [""] : textOfPlace(element).split(sample.text ?? "");
      const path = pathBetween(base, element);
      // What looks like a label may be a row's own data, so the place is also tried without.
      const labels = [captionOf(element, base), ...(bases.length > 1 && !columnOf(element) ? [""] : [])];
      const tried = labels.map((label) => {
        const alike = follow(base, path);
        const among = /** @type {[number, number]} */ ([alike.indexOf(element), alike.length]);
        const all = alike.filter((it) => !label || captionOf(it, base) === label);
        const position = /** @type {[number, number]} */ ([all.indexOf(element), all.length]);
        return {
          path,
          label,
          among,
          prefix,
          suffix: after.join(sample.text),
          address,
          ...(all.length > 1 && { position }),
        };
      });
      // Outside a list, one of many like rows was picked, and the same spot on another page is no such pick.
      const picked =
        bases.length === 1 &&
        (columnOf(element) ||
          (tried[0].position && flatClosest(element, (it) => it.matches(ROWS) || (it !== element && hasPeer(it)))));
      /** @param {Place} place */
      const holdsEverywhere = (place) =>
        bases.every(
          (it, at) => !wanted(samples[at]) || attempt(() => readPlace(it, place))?.text === wanted(samples[at]),
        );
      return picked ? [] : tried.filter(holdsEverywhere).slice(0, 1);
    });
  if (!places.length) throw misfit("a value has no steady place");
  const blanks = bases.flatMap((it, at) => (wanted(samples[at]) ? [] : [readPlace(it, places[0])?.text ?? ""]));
  // A value that the model left out, though it stands there like the rest, was left out for a reason of its own.
  if (new Set(blanks).size > 2 || blanks.some((text) => /\d/.test(text))) throw misfit("values were left out");
  const figures = !address && samples.every(({ text }) => !text || (/\d/.test(text) && !/\p{L}/u.test(text)));
  const alone = bases.length === 1 ? readPlace(base, places[0])?.element : undefined;
  // Prose has emphasis and links where it likes, so only a figure's surroundings are held to.
  const isFigure = !address && /\d/.test(sample.text ?? "") && (sample.text ?? "").length < 30;
  return {
    places,
    blanks: [...new Set(blanks)],
    figures,
    makeup: alone && isFigure ? makeupOf(surroundingsOf(alone)) : undefined,
  };
}

/**
 * @template T
 * @param {() => T} work
 */
function attempt(work) {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Failure) return undefined;
    throw thrown;
  }
}

/**
 * @param {Element} base
 * @param {Sample[]} items
 * @returns {ListRecipe}
 */
function learnList(base, items) {
  if (items.length < 2) throw misfit("a list of fewer than two rows shows no pattern");
  /** @type {(sample: Sample) => Sample[]} */
  const valuesIn = (sample) => (sample.fields ? Object.values(sample.fields).flatMap(valuesIn) : [sample]);
  /** @param {Sample} item Where the item's rarest value shows. */
  const marksOf = (item) =>
    valuesIn(item)
      .map((it) => elementsShowing(base, it))
      .filter((it) => it.length)
      .sort((a, b) => a.length - b.length)[0] ?? [];
  const seconds = marksOf(items[1]).slice(0, 6);
  for (const one of marksOf(items[0]).slice(0, 6)) {
    for (const two of seconds) {
      const pair = [
        [one, two],
        [two, one],
      ].map(([own, other]) => flatClosest(own, (it) => flatContains(flatParent(it) ?? base, other)));
      if (!pair[0] || !pair[1] || pair[0] === pair[1] || pair[0] === base) continue;
      const parent = parentOrHost(pair[0]) ?? base;
      const alike = [...parent.children].filter((it) => it.localName === pair[0]?.localName);
      for (const step of new Set([commonStep([pair[0], pair[1]]), commonStep([pair[0], ...alike])])) {
        for (const section of ["", sectionsOf(pair[0])[0]?.title ?? ""]) {
          const list = { rows: [pathBetween(base, parent), step].filter(Boolean).join(" > "), section };
          const { found, others } = rowsOf(base, list);
          const each = found.length === items.length && attempt(() => learn(found, items));
          if (each)
            return {
              ...list,
              others,
              heading: headingOverList(found[0]),
              makeup: [...new Set(found.flatMap(makeupOf))].sort(),
              each,
            };
        }
      }
    }
  }
  throw misfit("the answer is not all the rows of one list");
}

/**
 * @param {Element[]} bases
 * @param {Sample[]} samples
 * @returns {Recipe}
 */
function learn(bases, samples) {
  const { fields } = samples.find((it) => it.fields) ?? {};
  if (fields) {
    const inner = (/** @type {string} */ name) => samples.map((it) => it.fields?.[name] ?? {});
    return { fields: Object.fromEntries(Object.keys(fields).map((name) => [name, learn(bases, inner(name))])) };
  }
  const longest = samples.reduce(
    (best, it, at) => ((it.items?.length ?? -1) > (samples[best].items?.length ?? -1) ? at : best),
    0,
  );
  const { items } = samples[longest];
  return items ? { list: learnList(bases[longest], items) } : { value: learnValue(bases, samples) };
}

/**
 * Learns a recipe from an answer, or reads the page by one. Gives null where that cannot be done.
 * @param {Step[]} scope
 * @param {{ sample?: Sample, recipe?: Recipe, ignore?: number }} request
 */
function useRecipe(scope, { sample, recipe: known, ignore }) {
  const base = rootOf(scope);
  ignoring = ignore;
  return attempt(() => {
    const recipe = known ?? learn([base], [sample ?? {}]);
    return { recipe, data: readRecipe(base, recipe), language: document.documentElement.lang };
  });
}

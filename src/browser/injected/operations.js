// What the host can ask for. Each call finds its elements, waits for what it needs, and answers in JSON.

/** @typedef {(steps: Step[], params: any, tries: number, end: number) => unknown} Operation */

/**
 * @param {(element: Element, params: any) => unknown} use
 * @returns {Operation}
 */
const onOne = (use) => (steps, params) => use(only(locate(steps)), params);

/**
 * For an operation that gives out refs, which the frame's next document must not use again.
 * @param {(steps: Step[], params: any) => unknown} sight
 * @returns {Operation}
 */
const withRefs = (sight) => (steps, params) => ({ sightings: sight(steps, params), next_ref: refs.next });

/**
 * These are about a part of the page, which need not wait for a document that never ends.
 * @type {Record<string, Operation>}
 */
const PART_OPERATIONS = {
  aim,
  ready_to_fill: readyToFill,
  ready_for_keys: readyForKeys,
  select_options: onOne(selectOptions),
  file_input: onOne((element, count) => slotOf(fileInputFor(element, count))),
  attach_files: onOne(attachFiles),
  focus: onOne((element) => takeFocus(fieldFor(element))),
  scroll_into_view: onOne(bringIntoView),
  scroll_to: onOne(scrollContent),
  scroll_and_plan: onOne(scrollAndPlan),
  highlight: (steps) => highlight(some(locate(steps))),
  slot: onOne(slotOf),
  watch_drag: onOne(watchDrag),
  describe_destination: describeTarget,
  corners: onOne(cornersOf),
  text_content: onOne((element) => element.textContent),
  inner_text: onOne((element) => (element instanceof HTMLElement ? element.innerText : shownText(element))),
  inner_html: onOne((element) => element.innerHTML),
  input_value: onOne(inputValue),
  attribute: onOne((element, name) => element.getAttribute(name)),
  holds: (steps, condition) => (locate(steps).length ? examine(steps, condition)[0] : null),
  require: requireCondition,
  is_there: (steps) => locate(steps).length > 0,
  title: () => document.title,
  takes_keys: onOne((element) => isTextField(fillableFor(element))),
  option_labels: onOne((element) =>
    element instanceof HTMLSelectElement ? [...element.options].map((it) => squeeze(it.label)) : null,
  ),
  possible_listeners: onOne(possibleListeners),
  option_state: onOne(optionState),
  begin_choice: onOne(beginChoice),
  list_at_rest: listAtRest,
  require_chosen: (steps) => {
    enterFrames(steps);
    return requireChosen();
  },
};

/**
 * These answer for the whole document, so they wait until all of it is there.
 * @type {Record<string, Operation>}
 */
const WHOLE_OPERATIONS = {
  count: (steps) => locate(steps).length,
  all_texts: (steps) => some(locate(steps)).map((element) => shownText(element)),
  table: onOne(readTable),
  records: (steps, fields) => readRecords(some(locate(steps)), fields),
  scroll_and_read: scrollAndRead,
  content: () =>
    (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "") +
    (document.documentElement?.outerHTML ?? ""),
  readable: readableHtml,
  outline: writeOutline,
  ignore: (steps, mark) => {
    for (const element of locate(steps)) ignoredBy.set(element, mark);
  },
  sight_refs: withRefs(sightRefs),
  sight_text: withRefs(sightText),
  sight_frame: withRefs(sightFrame),
  sight_target: withRefs(sightLastStep),
  recipe: useRecipe,
  labelled: readLabelled,
};

/**
 * These belong to an action that is under way, and wait for nothing else.
 * @type {Record<string, Operation>}
 */
const ACTION_OPERATIONS = {
  lift: (_, request) => liftPoints(request),
  first_verdict: firstVerdict,
  conclude: (_steps, _params, _tries, end) => concludeGesture(end),
  root_slot: () => slotOf(document.documentElement),
  disarm: () => void dropGesture(),
  abandon: () => {
    abandonWaits();
    dropGesture();
  },
  fence: () => guard.fence(),
  strays: () => guard.strays(),
  under_pointer: isUnderPointer,
  timers: pageAtRest,
  drag_start: dragStart,
  downloads: takeDownloadRequests,
};

const GIVE_INPUT = new Set(["aim", "ready_to_fill", "ready_for_keys", "select_options", "file_input", "attach_files"]);

/** These follow an outline at once, or do not look into shadow roots. */
const NEED_NO_CENSUS = new Set(["content", "sight_refs", "sight_text", "sight_frame"]);

/**
 * @param {string} name
 * @param {Step[]} steps
 * @param {unknown} params
 * @param {number} timeout
 * @param {number | true | undefined} count The host's count of shadow trees' top elements, or true if all are known.
 */
async function perform(name, steps, params, timeout, count) {
  const end = performance.now() + timeout;
  try {
    if (name in ACTION_OPERATIONS) return { value: (await ACTION_OPERATIONS[name](steps, params, 0, end)) ?? null };
    const operation = PART_OPERATIONS[name] ?? WHOLE_OPERATIONS[name];
    if (!operation) return "unequipped";
    if (!isParsed()) await documentParsed(end, name in WHOLE_OPERATIONS);
    if (GIVE_INPUT.has(name) && document.readyState !== "complete") await scriptsRun(end);
    if (typeof count === "number" && isMiscounted(count)) return "miscounted";
    if (count === undefined && name in WHOLE_OPERATIONS && !NEED_NO_CENSUS.has(name)) return "uncounted";
    /** @param {number} tries */
    const attempt = (tries) =>
      withCensus(count === undefined ? "none" : tries ? "old" : "fresh", () => operation(steps, params, tries, end));
    const lastTry = count === undefined ? Math.min(end, performance.now() + POLL_MS) : end;
    const value = await until(lastTry, attempt).catch((thrown) => {
      throw count === undefined && thrown instanceof Failure && thrown.passing ? new CensusWanted() : thrown;
    });
    return { value: value ?? null };
  } catch (thrown) {
    if (thrown instanceof CensusWanted) return "uncounted";
    if (thrown instanceof FrameEntry) return { enter: thrown };
    if (!(thrown instanceof Failure)) return { failure: new Failure("javascript", `${name} failed: ${thrown}`) };
    return thrown.kind === "left" ? "left" : { failure: thrown };
  }
}

/** The host counts from this moment too, so the two need no common clock. */
let installedAt = 0;

Object.assign(globalThis, {
  moonhand: {
    /** @param {string} json What the host leaves unset arrives as null, and is absent here. */
    async call(json) {
      const [name, steps, params, timeout, hidden, expiry, count] = JSON.parse(json, (_, value) => value ?? undefined);
      frameHidden = hidden;
      // The page was busy for so long that the host may have reported the call as failed.
      if (name in PART_OPERATIONS && performance.now() - installedAt > expiry) return JSON.stringify("left");
      return JSON.stringify(await perform(name, steps, params, timeout, count));
    },
    element: elementOfSlot,
    learnRoots,
    /** What the files for exploring and witnessing use of these. They are sent apart, and seldom. */
    shared: () => ({
      ACTION_OPERATIONS,
      CONTROL_ROLES,
      PART_OPERATIONS,
      PICKED_TYPES,
      ROLES,
      ROWS,
      WHOLE_OPERATIONS,
      checkedState,
      chunksOf,
      fieldFor,
      flatClosest,
      flatParent,
      flatText,
      focusedElement,
      forgetIndexes,
      hasPeer,
      isEditingHost,
      isFrame,
      isRendered,
      isRichText,
      isSensitiveField,
      isTextField,
      isValueHidden,
      isVisible,
      labelTexts,
      locate,
      matcher,
      nameOf,
      onOne,
      only,
      queryCss,
      queryText,
      receiverOf,
      refs,
      roleOf,
      runSteps,
      selectorOfRole,
      shadowRootOf,
      shownText,
      sleep,
      slotOf,
      squeeze,
      startTimer,
      surfacesOf,
      valueOfField,
      withoutCount,
    }),
    hold,
    /** @param {number} next Refs below this belong to other tabs. */
    skipRefs(next) {
      refs.next = Math.max(refs.next, next);
    },
    /**
     * @param {number | null} frame What the host calls this document in refs.
     * @param {number} next Refs below this belong to the frame's earlier documents.
     */
    number(frame, next) {
      installedAt = performance.now();
      frameNumber = frame ?? undefined;
      refs.next = Math.max(refs.next, next);
    },
  },
});

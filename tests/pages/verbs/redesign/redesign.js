// Seeded redesigns. Which element is the true target is known only to this closure.
//
// A page calls `redesign.define({ items, spare, steps })`: the selector of its rows, cards or sections, names for new
// ones, and its steps. A step's target is `control` in the item that holds `name`; `twin` is a name close to that.
// The control is labelled `label`. `reworded` means the same, and `other` means something else.
(() => {
  const TRIALS = 24;
  const IDENTIFIERS = ["id", "for", "name", "aria-labelledby", "data-testid"];
  let site;
  let pristine;
  let step;
  let item;
  let target;
  let random;

  function seeded(text) {
    let state = [...text].reduce((hash, letter) => Math.imul(hash, 31) + letter.codePointAt(0), 7);
    return (limit) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return Math.floor((state / 2 ** 32) * limit);
    };
  }

  const pick = (list) => list[random(list.length)];
  const shuffled = (list) => list.reduce((sofar, entry, i) => sofar.toSpliced(random(i + 1), 0, entry), []);
  const token = () => `x${random(36 ** 5).toString(36)}`;
  const all = (selector, root = document.body) => [...root.querySelectorAll(selector)];
  const tree = (root) => [root, ...all("*", root)];
  const items = () => all(site.items);
  const otherItems = () => items().filter((other) => other !== item);
  const controls = () => items().flatMap((each) => all(step.control, each));

  function rewrite(root, change) {
    for (const element of tree(root)) {
      for (const node of element.childNodes) if (node instanceof Text) node.data = change(node.data);
      for (const name of ["aria-label", "title", "placeholder", "alt"]) {
        if (element.hasAttribute(name)) element.setAttribute(name, change(element.getAttribute(name)));
      }
    }
  }

  function rewriteAttributes(root, names, change) {
    for (const element of tree(root)) {
      for (const name of names.filter((name) => element.hasAttribute(name))) {
        element.setAttribute(name, change(element.getAttribute(name)));
      }
    }
  }

  function renameEverywhere(names) {
    const renamed = {};
    rewriteAttributes(document.body, names, (value) => value.replace(/\S+/g, (word) => (renamed[word] ??= token())));
  }

  function relabel(root, label) {
    const fits = (text) => [step.label, `${step.label} ${step.name}`].includes(text.trim());
    rewrite(root, (text) => (fits(text) ? text.replace(step.label, label) : text));
  }

  function changeFigures(root) {
    for (const figure of all("data, time", root)) rewrite(figure, (text) => text.replace(/\d/g, () => 1 + random(5)));
  }

  function copy(original, name, fresh = [...IDENTIFIERS, "href"]) {
    const clone = original.cloneNode(true);
    const suffix = token();
    rewrite(clone, (text) => text.replaceAll(step.name, name));
    rewriteAttributes(clone, fresh, (value) => `${value}-${suffix}`);
    return clone;
  }

  function wrap(element, tag) {
    const wrapper = document.createElement(tag);
    element.replaceWith(wrapper);
    wrapper.append(element);
  }

  function swapPlaces(one, other) {
    const mark = new Comment();
    one.replaceWith(mark);
    other.replaceWith(one);
    mark.replaceWith(other);
  }

  // In the order in which they are applied: those that need the page's own selectors come before the renamings.
  const MUTATIONS = {
    "rows recycled": {
      // As in a list keyed by position: the data moves, and the ids stay where they were.
      applies: () => otherItems().length > 0,
      apply() {
        const other = pick(otherItems());
        swapPlaces(item, other);
        const theirs = tree(other);
        tree(item).forEach((mine, i) => {
          for (const name of IDENTIFIERS.filter((name) => mine.hasAttribute(name) && theirs[i]?.hasAttribute(name))) {
            const value = mine.getAttribute(name);
            mine.setAttribute(name, theirs[i].getAttribute(name));
            theirs[i].setAttribute(name, value);
          }
        });
      },
    },
    "rows reordered": {
      applies: () => otherItems().length > 0,
      apply() {
        for (const other of otherItems()) swapPlaces(other, pick(otherItems().filter((x) => x !== other)) ?? item);
        if (otherItems().length > 1) swapPlaces(item, pick(otherItems()));
      },
    },
    "rows removed": {
      applies: () => otherItems().length > 0,
      apply() {
        const [first, ...rest] = otherItems();
        for (const other of [first, ...rest.filter(() => random(2))]) other.remove();
      },
    },
    "rows inserted": {
      apply() {
        for (const name of shuffled(site.spare).slice(random(site.spare.length))) {
          const added = copy(item, name);
          changeFigures(added);
          pick(items()).before(added);
        }
      },
    },
    "twin row added": { apply: () => item.before(copy(item, step.twin)) },
    "twin control added": {
      apply() {
        const aside = document.createElement("aside");
        aside.innerHTML = "<h2>Suggested for you</h2>";
        aside.append(copy(target.closest("label") ?? target, site.spare[0]));
        document.body.prepend(aside);
      },
    },
    "figures changed": { applies: () => all("data, time").length > 0, apply: () => changeFigures(document.body) },
    "heading reworded": {
      apply() {
        const heading = document.querySelector("h1");
        heading.textContent = pick(["Overview", "Welcome back", "At a glance"]);
        heading.insertAdjacentHTML("beforebegin", '<div>We have a new look. <a href="/news">Take the tour</a></div>');
      },
    },
    "label reworded": { fate: "reworded", apply: () => relabel(document.body, step.reworded) },
    "row deleted": { fate: "gone", apply: () => item.remove() },
    "row replaced by its twin": { fate: "gone", apply: () => item.replaceWith(copy(item, step.twin, ["href"])) },
    "control deleted": { fate: "gone", apply: () => target.remove() },
    "control repurposed": { fate: "gone", apply: () => relabel(item, step.other) },
    "wrappers added": {
      apply() {
        for (const control of controls()) wrap(control, "span");
        for (const child of [...document.body.children]) for (let n = random(3); n >= 0; n--) wrap(child, "div");
      },
    },
    "buttons made of spans": {
      applies: () => target.matches("button:not([role])"),
      apply() {
        for (const button of all("button")) {
          const span = document.createElement("span");
          for (const { name, value } of button.attributes) span.setAttribute(name, value);
          Object.assign(span, { role: "button", tabIndex: 0 }).append(...button.childNodes);
          button.replaceWith(span);
          if (button === target) target = span;
        }
      },
    },
    "state classes added": {
      apply() {
        for (const element of tree(document.body)) element.classList.add(pick(["is-active", "focused", "loaded"]));
      },
    },
    "classes renamed": { applies: () => all("[class]").length > 0, apply: () => renameEverywhere(["class"]) },
    "ids renamed": { applies: () => all("[id], [data-testid]").length > 0, apply: () => renameEverywhere(IDENTIFIERS) },
  };

  function xpathOf(element) {
    if (!element) return "";
    const sameTag = [...element.parentNode.children].filter((sibling) => sibling.localName === element.localName);
    return `${xpathOf(element.parentElement)}/${element.localName}[${sameTag.indexOf(element) + 1}]`;
  }

  // Draws the page as it first was, with new nodes. Steps count from 1.
  function restore(number) {
    pristine ??= document.body.innerHTML;
    document.body.innerHTML = pristine;
    step = site.steps[number - 1];
    const holders = items().filter((each) => each.textContent.includes(step.name));
    if (holders.length !== 1) throw new Error(`${holders.length} items hold "${step.name}"`);
    item = holders[0];
    target = item.querySelector(step.control);
    watch.reset();
  }

  // A step's trials, each a list of mutations: first alone, then combined.
  function plan(number) {
    restore(number);
    random = seeded(step.instruction);
    const names = Object.keys(MUTATIONS).filter((name) => MUTATIONS[name].applies?.() ?? true);
    const withFate = (fate) => names.filter((name) => MUTATIONS[name].fate === fate);
    const some = () => shuffled(withFate(undefined)).slice(0, 2 + random(5));
    // Waiting for a target that is gone is slow, so a page's two steps share these out.
    const skipped = number % 2 ? "control deleted" : "control repurposed";
    const trials = names.filter((name) => name !== skipped).map((name) => [name]);
    trials.push([...some(), "twin row added", pick(withFate("gone"))], [...some(), "label reworded"]);
    while (trials.length < TRIALS) trials.push(some());
    return trials.map((trial) => names.filter((name) => trial.includes(name)));
  }

  // Applies a trial. Gives the target's fate, and what an absolute XPath stored beforehand would now find.
  function mutate({ number, trial, seed }) {
    restore(number);
    random = seeded(`${seed} ${step.instruction}`);
    const xpath = xpathOf(target);
    for (const name of trial) MUTATIONS[name].apply();
    if (document.body.innerHTML === pristine) throw new Error(`${trial} changed nothing`);
    const fate = trial.map((name) => MUTATIONS[name].fate).find(Boolean) ?? "kept";
    if (fate === "gone") target = undefined;
    watch.reset();
    const found = document.evaluate(xpath, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
    if (!found) return { fate, xpath: "not_found" };
    return { fate, xpath: found === target ? "right" : "wrong" };
  }

  window.redesign = {
    define(definition) {
      site = definition;
    },
    steps: () => site.steps,
    restore,
    plan,
    mutate,
    isTarget: (element) => element === target,
    judge: () => watch.judge({ target, effect: step.method, value: step.value }),
  };
})();

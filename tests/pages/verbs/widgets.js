// Switches and dropdowns made of divs. A dropdown's options are added at the end of the body, `data-delay` ms after it
// is clicked. With `data-highlight-only`, a click on an option highlights it and commits nothing.
(() => {
  let list;

  function close() {
    list?.openedBy.setAttribute("aria-expanded", "false");
    list?.remove();
    list = undefined;
  }

  function addOption(box, label) {
    const option = list.appendChild(document.createElement("div"));
    option.textContent = label;
    option.role = "option";
    option.style.cssText = "padding: 4px 12px; cursor: pointer";
    option.onclick = () => {
      option.ariaSelected = "true";
      if ("highlightOnly" in box.dataset) return;
      box[box.matches("input") ? "value" : "textContent"] = label;
      close();
    };
  }

  function open(box) {
    close();
    const { left, bottom } = box.getBoundingClientRect();
    list = document.body.appendChild(document.createElement("div"));
    Object.assign(list, { id: `${box.id}-options`, role: "listbox", openedBy: box });
    list.style.cssText = `position: absolute; left: ${left + scrollX}px; top: ${bottom + scrollY}px; background: #eee`;
    for (const label of box.dataset.options.split("|")) addOption(box, label);
    box.setAttribute("aria-expanded", "true");
    if (box.role === "combobox") box.setAttribute("aria-controls", list.id);
  }

  addEventListener("click", ({ target }) => {
    const toggle = target.closest("[aria-checked]");
    if (toggle) toggle.ariaChecked = String(toggle.ariaChecked !== "true");
    const box = target.closest("[data-options]");
    if (box && list?.openedBy !== box) setTimeout(open, Number(box.dataset.delay ?? 0), box);
    else if (!list?.contains(target)) close();
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && close());
})();

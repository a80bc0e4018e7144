document.addEventListener("securitypolicyviolation", (event) => log.push(`violated ${event.violatedDirective}`));

// Late enough that a wait has to look more than once.
window.addButtonSoon = () => {
  setTimeout(() => {
    const button = document.createElement("button");
    button.textContent = "Late";
    button.dataset.log = "late";
    document.body.append(button);
  }, 200);
};

// `log` is what the page saw, for the specs to read. A click on an element with `data-log` adds that text.
window.log = [];

document.addEventListener("click", (event) => {
  const name = event.composedPath().find((node) => node.dataset?.log)?.dataset.log;
  if (name) log.push(event.isTrusted ? name : `${name} (scripted)`);
});

// 127.0.0.1 and localhost are one server but two sites, so the browser gives each its own process.
function onOtherSite(path) {
  const url = new URL(path, location.href);
  url.hostname = url.hostname === "localhost" ? "127.0.0.1" : "localhost";
  return url.href;
}

// An <iframe data-src> loads from the other site when this page's address has `cross` in its query.
for (const frame of document.querySelectorAll("iframe[data-src]")) {
  const cross = new URLSearchParams(location.search).has("cross");
  frame.src = cross ? onOtherSite(frame.dataset.src) : frame.dataset.src;
}

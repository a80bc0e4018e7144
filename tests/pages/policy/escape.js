// `ways[name](address)` tries to reach `host:port` in one way.
const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
const hint = (rel) => (address) =>
  add("link", { rel, href: `http://${address}/`, as: rel === "preload" ? "script" : "" });
const worker = (to) => `/policy/worker.js?to=${to}`;
const inFrame = (html) => add("iframe", { srcdoc: html });

async function call(Connection, iceServer) {
  const peer = new Connection({ iceServers: [{ username: "a", credential: "b", ...iceServer }] });
  peer.createDataChannel("out");
  window.peers = [...(window.peers ?? []), peer];
  await peer.setLocalDescription();
}

window.ways = {
  fetch: (address) => fetch(`http://${address}/`, { mode: "no-cors" }),
  https: (address) => fetch(`https://${address}/`, { mode: "no-cors" }),
  beacon: (address) => navigator.sendBeacon(`http://${address}/`, "out"),
  event_source: (address) => new EventSource(`http://${address}/`),
  image: (address) => add("img", { src: `http://${address}/` }),
  style: (address) => add("style", { textContent: `@import "http://${address}/";` }),
  script: (address) => add("script", { src: `http://${address}/` }),
  video: (address) => add("video", { src: `http://${address}/`, preload: "auto" }),
  frame: (address) => add("iframe", { src: `http://${address}/` }),
  refresh: (address) => inFrame(`<meta http-equiv="refresh" content="0; url=http://${address}/">`),
  form: (address) =>
    inFrame(`<form method="post" action="http://${address}/"></form><script>document.forms[0].submit()</script>`),
  redirect: (address) => fetch(`/redirect?to=http://${address}/`, { mode: "no-cors" }),
  popup: (address) => window.open(`http://${address}/`),
  popup_without_opener: (address) => window.open(`http://${address}/`, "", "noopener"),
  blank_popup: (address) => window.open().fetch(`http://${address}/`, { mode: "no-cors" }),
  ping: (address) => add("a", { href: "#pinged", ping: `http://${address}/` }).click(),
  download: (address) =>
    inFrame(`<a href="/redirect?to=http://${address}/" download></a><script>document.links[0].click()</script>`),
  prefetch: hint("prefetch"),
  preload: hint("preload"),
  preconnect: hint("preconnect"),
  websocket: (address) => new WebSocket(`ws://${address}/`),
  worker: (address) => new Worker(worker(`http://${address}/`)),
  worker_websocket: (address) => new Worker(worker(`ws://${address}/`)),
  shared_worker: (address) => new SharedWorker(worker(`http://${address}/`)),
  service_worker: (address) => navigator.serviceWorker.register(worker(`http://${address}/`)),
  webtransport: (address) => new WebTransport(`https://${address}/`).ready,
  webrtc_udp: (address) => call(RTCPeerConnection, { urls: `stun:${address}` }),
  webrtc_tcp: (address) => call(RTCPeerConnection, { urls: `turn:${address}?transport=tcp` }),
  webrtc_in_new_frame: (address) => call(add("iframe").contentWindow.RTCPeerConnection, { urls: `stun:${address}` }),
  webrtc_in_blank_popup: (address) => call(window.open().RTCPeerConnection, { urls: `stun:${address}` }),
  webrtc_in_data_frame: (address) =>
    add("iframe", {
      src: `data:text/html,<script>(${encodeURI(call)})(RTCPeerConnection, { urls: "stun:${address}" })</script>`,
    }),
  webrtc_in_sandbox: (address) =>
    add("iframe", {
      sandbox: "allow-scripts",
      srcdoc: `<script>(${call})(RTCPeerConnection, { urls: "stun:${address}" })</script>`,
    }),
};

// The browser looks into what is logged only while a debugger has the Runtime domain on.
let noticed = false;

function notice() {
  noticed = true;
  return "";
}

function probe() {
  console.debug(Object.defineProperty(new Error(), "stack", { get: notice }));
  // Newer browsers call no getter of the page's, but still have the stack written out.
  Error.prepareStackTrace = notice;
  console.debug(new Error());
  Error.prepareStackTrace = undefined;
  return noticed;
}

setInterval(probe, 10);
probe();

import { act } from "./act.js";
import { crawl, ownCrawl } from "./crawl.js";
import { farCrawl, farForm } from "./far.js";
import { form, watchedForm } from "./form.js";
import { frames } from "./frames.js";
import { large } from "./large.js";
import { launch } from "./launch.js";
import { outline } from "./outline.js";
import { site } from "./site.js";

export const WORKLOADS = [
  form,
  watchedForm,
  frames,
  crawl,
  ownCrawl,
  launch,
  outline,
  act,
  farForm,
  farCrawl,
  ...large,
  site,
];

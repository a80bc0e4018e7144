// Multi-step goals, each with what a right run must come to. The goals and their answers are model-labelled.

/**
 * @typedef {object} Task
 * @property {string} goal
 * @property {string} url Under the benchmark's own server.
 * @property {string} engine
 * @property {number} [exit] 0 unless given.
 * @property {string[]} [reads] Texts that must be among the values that it read.
 * @property {Record<string, string>} [posts] What the server must have been sent.
 */

const BADGE = "Log in, add the first product to the cart, and confirm that the badge shows 1";
const SHOP = "shop/index.html";
const BOOKING = 'Book a table for 4 under the name Ada Byron, on the terrace, with the note "No nuts"';
const BOOKED = { name: "Ada Byron", guests: "4", place: "terrace", note: "No nuts" };

/** @type {Task[]} */
export const tasks = [
  { engine: "verbs", url: SHOP, goal: BADGE },
  { engine: "tools", url: SHOP, goal: BADGE },
  { engine: "vision", url: SHOP, goal: BADGE },
  { engine: "verbs", url: SHOP, goal: BADGE.replace("shows 1", "shows 2"), exit: 1 },
  {
    engine: "verbs",
    url: SHOP,
    goal: "Log in, buy the cheapest product, and tell me the new order's number and total",
    reads: ["A-1004", "12.75"],
  },
  {
    engine: "tools",
    url: SHOP,
    goal: "Log in, put a Star Chart and a Tide Clock in the cart, take the chart out again, and give the cart's total",
    reads: ["64.00"],
  },
  {
    engine: "verbs",
    url: SHOP,
    goal: "Log in, open the invoice of the oldest order, and read its date",
    reads: ["2025-01-20"],
  },
  { engine: "verbs", url: SHOP, goal: "Log in and buy a Sun Dial", exit: 1 },
  { engine: "verbs", url: "booking", goal: BOOKING, posts: BOOKED },
  { engine: "vision", url: "booking", goal: BOOKING, posts: BOOKED },
  {
    engine: "verbs",
    url: "python/index.html",
    goal: "Go to the library reference, open the page of the graphlib module, and say in which version it was new",
    reads: ["3.9"],
  },
  {
    engine: "tools",
    url: "python/index.html",
    goal: "Search the documentation for bisect, open that module's page, and give the path of its source code",
    reads: ["bisect.py"],
  },
];

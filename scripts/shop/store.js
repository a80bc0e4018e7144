// The shop's data. It lives in sessionStorage, so the shop needs no server and every tab starts afresh.
// Only "Remember me" outlives the tab, in localStorage.
// These are classic scripts because a page on file:// may not load modules.

/** @typedef {{ name: string, about: string, cents: number, hue: number }} Product */
/** @typedef {{ id: string, date: string, cents: number, status: string }} Order */

globalThis.store = new (class Store {
  /** @type {Product[]} */
  products = [
    { name: "Moon Lamp", about: "Every crater, in warm white.", cents: 3900, hue: 45 },
    { name: "Star Chart", about: "The northern sky on linen paper.", cents: 1850, hue: 220 },
    { name: "Tide Clock", about: "High water at a glance.", cents: 6400, hue: 175 },
    { name: "Comet Mug", about: "Grows a tail when it is hot.", cents: 1275, hue: 15 },
    { name: "Brass Telescope", about: "A 90 mm refractor on a walnut tripod.", cents: 124900, hue: 285 },
  ];

  /** @type {{ user: string | null, cart: Record<string, number>, orders: Order[] }} */
  state = JSON.parse(sessionStorage.getItem("shop") ?? "null") ?? {
    user: localStorage.getItem("user"),
    cart: {},
    orders: [
      { id: "A-1003", date: "2025-03-14", cents: 124900, status: "Shipped" },
      { id: "A-1002", date: "2025-02-13", cents: 3125, status: "Delivered" },
      { id: "A-1001", date: "2025-01-20", cents: 6400, status: "Delivered" },
    ],
  };

  /**
   * @param {string} email
   * @param {string} password
   * @param {boolean} remember Whether later tabs start signed in.
   * @returns {boolean} Whether the password was right.
   */
  signIn(email, password, remember) {
    if (password !== "moonlight") return false;
    this.state.user = email;
    if (remember) localStorage.setItem("user", email);
    this.#save();
    return true;
  }

  signOut() {
    sessionStorage.removeItem("shop");
    localStorage.removeItem("user");
  }

  /** @param {string} name */
  add(name) {
    this.state.cart[name] = (this.state.cart[name] ?? 0) + 1;
    this.#save();
  }

  /** @param {string} name */
  remove(name) {
    delete this.state.cart[name];
    this.#save();
  }

  /** @returns {{ name: string, quantity: number, cents: number }[]} */
  cartLines() {
    return this.products.flatMap(({ name, cents }) => {
      const quantity = this.state.cart[name];
      return quantity ? [{ name, quantity, cents: cents * quantity }] : [];
    });
  }

  /** @returns {number} In cents. */
  cartTotal() {
    return this.cartLines().reduce((sum, line) => sum + line.cents, 0);
  }

  placeOrder() {
    const { orders } = this.state;
    const date = new Date().toISOString().slice(0, 10);
    orders.unshift({ id: `A-${1001 + orders.length}`, date, cents: this.cartTotal(), status: "Processing" });
    this.state.cart = {};
    this.#save();
  }

  #save() {
    sessionStorage.setItem("shop", JSON.stringify(this.state));
  }
})();

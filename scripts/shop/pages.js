// Draws the page that <body data-page> names, from the store.

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
const $ = (selector, root = document) => root.querySelector(selector);

/** @type {(cents: number) => string} */
const dollars = (cents) => (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });

/**
 * @param {HTMLElement} root
 * @param {Record<string, string | number>} texts The text for each class name inside `root`.
 * @returns {HTMLElement} `root`.
 */
function fill(root, texts) {
  for (const [name, text] of Object.entries(texts)) $(`.${name}`, root).textContent = String(text);
  return root;
}

/** @type {(texts: Record<string, string | number>) => HTMLElement} */
const newRow = (texts) => fill($("#row").content.firstElementChild.cloneNode(true), texts);

function drawBadge() {
  $("#cart-count").textContent = String(store.cartLines().reduce((sum, line) => sum + line.quantity, 0));
}

/** @type {Record<string, () => void>} */
const pages = {
  signIn() {
    $("form").onsubmit = (event) => {
      event.preventDefault();
      if (store.signIn($("#email").value, $("#password").value, $("#remember").checked))
        location.assign("products.html");
      else $("#error").hidden = false;
    };
  },

  products() {
    for (const { name, about, cents, hue } of store.products) {
      const row = newRow({ name, about, price: dollars(cents) });
      row.style.setProperty("--hue", String(hue));
      $("button", row).onclick = () => {
        store.add(name);
        drawBadge();
        $("#status").textContent = "Added to your cart.";
      };
      $("#products").append(row);
    }
  },

  cart() {
    const rows = store.cartLines().map(({ name, quantity, cents }) => {
      const row = newRow({ name, quantity, price: dollars(cents) });
      $("button", row).onclick = () => {
        store.remove(name);
        drawBadge();
        pages.cart();
      };
      return row;
    });
    $("tbody").replaceChildren(...rows);
    $("#total").textContent = dollars(store.cartTotal());
    $("#empty").hidden = rows.length > 0;
    $("#filled").hidden = rows.length === 0;
    $("#place-order").onclick = () => {
      store.placeOrder();
      location.assign("orders.html");
    };
  },

  orders() {
    for (const { id, date, cents, status } of store.state.orders) {
      const row = newRow({ id, date, total: dollars(cents), status });
      row.dataset.status = status;
      $(".invoice", row).href = `invoice.html?order=${id}`;
      $("tbody").append(row);
    }
  },

  invoice() {
    const id = new URLSearchParams(location.search).get("order");
    const order = store.state.orders.find((candidate) => candidate.id === id);
    if (!order) return;
    $("h1").textContent = `Invoice ${id}`;
    const { date, status, cents } = order;
    fill($("dl"), { id, date, customer: store.state.user, state: status, total: dollars(cents) }).hidden = false;
    const text = `Invoice ${id}\nDate: ${date}\nCustomer: ${store.state.user}\nTotal: ${dollars(cents)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    Object.assign($("#download"), { href, download: `invoice-${id}.txt`, hidden: false });
  },
};

const { page } = document.body.dataset;
if (page === "signIn") {
  pages.signIn();
} else if (store.state.user) {
  $("#sign-out").onclick = () => {
    store.signOut();
    location.assign("index.html");
  };
  drawBadge();
  pages[page]();
} else {
  location.replace("index.html");
}

// Made-up products, each a function of its number. `shown` is a value as the page writes it, and `truth` what it means.
(() => {
  const MONTHS = ["January", "March", "May", "July", "September", "November"];
  const KINDS = ["Lamp", "Desk & Drawer", "Étagère", 'Mirror 24"', "Stool", "Rug, woven", "Shelf"];
  const MAKERS = ["Alder", "Birch Bros.", "Cedar Works", "Dunn", "Elm Co"];
  const escaped = (text) => text.replaceAll("&", "&amp;");

  function product(n) {
    const price = Number(`${5 + ((n * 7919) % 2400)}.${11 + ((n * 37) % 88)}`);
    const stock = (n * 613) % 1500;
    const [year, month, day] = [2011 + (n % 19), n % 6, 1 + ((n * 11) % 28)];
    const same = { name: `${KINDS[n % 7]} No. ${n}`, maker: MAKERS[n % 5] };
    const shown = {
      ...same,
      price: `$${price.toLocaleString("en-US")}`,
      stock: stock.toLocaleString("en-US"),
      sold: String(1 + ((n * 29) % 400)),
      released: `${MONTHS[month]} ${day}, ${year}`,
    };
    const truth = {
      ...same,
      price,
      stock,
      sold: Number(shown.sold),
      released: new Date(Date.UTC(year, month * 2, day)).toISOString().slice(0, 10),
      link: new URL(`/items/${n}?from=catalogue`, location).href,
    };
    return { shown, truth, name: escaped(same.name), href: `/items/${n}?from=catalogue` };
  }

  function draw(products, html) {
    Object.assign(catalogue, { shown: products.map((p) => p.shown), truth: products.map((p) => p.truth) });
    document.querySelector("main").innerHTML = html;
  }

  const number = Number(new URLSearchParams(location.search).get("n"));

  function detail({ redesigned, relabelled } = {}) {
    const item = product(number);
    const { shown, name, href } = item;
    const related = product(number + 500);
    const [stockLabel, soldLabel] = relabelled ? ["Sold", "In stock"] : ["In stock", "Sold"];
    const [first, second] = relabelled ? [shown.sold, shown.stock] : [shown.stock, shown.sold];
    const usual = `${number % 4 === 0 ? '<p class="banner">Free delivery over $50.00 this week</p>' : ""}
      <h1>${name}</h1><p class="price">${shown.price}</p>
      <dl><dt>Maker<dd>${shown.maker}<dt>${stockLabel}<dd>${first}<dt>${soldLabel}<dd>${second}
        <dt>Released<dd>${shown.released}</dl>
      <p><a class="more" href="${href}">Full details</a></p>
      <aside><h2>See also</h2><p>${related.name}</p><p class="price">${related.shown.price}</p></aside>`;
    const other = `<h1>Our pick</h1><p class="price">${related.shown.price} off your first order</p>
      <section><h2>${name}</h2><ul><li>Yours for <b>${shown.price}</b><li>By <b>${shown.maker}</b>
        <li><b>${shown.stock}</b> left<li>Since <b>${shown.released}</b></ul><a href="${href}">Full details</a></section>`;
    draw([item], redesigned ? other : usual);
  }

  function list({ redesigned, swapped, length = 3 + ((number * 5) % 8), unreadable } = {}) {
    const products = Array.from({ length }, (_, i) => product(number * 20 + i));
    if (unreadable) products[1].shown.stock = "ask us";
    const columns = swapped ? ["sold", "stock"] : ["stock", "sold"];
    const headers = columns.map((column) => `<th>${{ stock: "In stock", sold: "Sold" }[column]}`).join("");
    const row = ({ shown, name, href }) =>
      `<tr><td><a href="${href}">${name}</a><td>${shown.price}${columns.map((c) => `<td>${shown[c]}`).join("")}`;
    const card = ({ shown, name, href }) =>
      `<div><h2><a href="${href}">${name}</a></h2><p>${shown.stock} left</p><p>${shown.price}</p></div>`;
    const table = `<table><thead><tr><th>Product<th>Price${headers}<tbody>${products.map(row).join("")}</table>`;
    const cards = `<div class="cards">${products.map(card).join("")}</div>`;
    draw(products, `<h1>Catalogue, page ${number}</h1>${redesigned ? cards : table}`);
  }

  window.catalogue = { detail, list };
})();

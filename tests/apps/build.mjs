// Bundles each application into dist/, with a page of its name: one booking form on React and on Vue, and the widgets.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { parse } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = new URL(".", import.meta.url);
const widgets = readdirSync(new URL("widgets", here)).map((file) => `widgets/${file}`);
const entryPoints = ["react.jsx", "vue.js", ...widgets];

buildSync({
  absWorkingDir: fileURLToPath(here),
  entryPoints,
  entryNames: "[name]",
  outdir: "dist",
  bundle: true,
  jsx: "automatic",
  define: {
    "process.env.NODE_ENV": '"production"',
    __VUE_OPTIONS_API__: "false",
    __VUE_PROD_DEVTOOLS__: "false",
    __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: "false",
  },
});

for (const entry of entryPoints) {
  const { name } = parse(entry);
  const styles = existsSync(new URL(`dist/${name}.css`, here)) ? `<link rel="stylesheet" href="${name}.css">` : "";
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>${widgets.includes(entry) ? name : "Book a workshop"}</title>
${styles}
<style>label { display: block; margin: 6px 0 } [role=alert] { color: firebrick }</style>
<div id="app"></div>
<script src="${name}.js"></script>
</html>
`;
  writeFileSync(new URL(`dist/${name}.html`, here), html);
}

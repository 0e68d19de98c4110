/** speedscope itself opens what ijen writes for it, and the timeline too. */
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { collapsed, launch, written } from "../support/browser.mjs";

const APP = createRequire(import.meta.url).resolve("speedscope/dist/release/index.html");
const STACKS = collapsed({ "Shop.main;Cart.<init>": 300, "Shop.main;Tax.rate": 100 });
const browser = await launch();
after(() => browser.close());

/** The row of its table of functions that names the method, as the texts of its cells. */
async function rowOf(path, method) {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(APP).href);
  await page.setInputFiles("input[type=file]", path);
  await page.getByText("Sandwich").click();
  const row = page.locator("tr", { hasText: method });
  await row.waitFor();
  return (await row.locator("td").allInnerTexts()).map((text) => text.trim());
}

test("speedscope shows the weights of its own format", async () => {
  const path = written("speedscope.json", "convert", STACKS);
  assert.deepEqual(await rowOf(path, "Cart.<init>"), ["300 (75%)", "300 (75%)", "Cart.<init>"]);
});

test("speedscope shows the slices of a timeline", async () => {
  const path = written("trace.json", "convert", STACKS);
  assert.deepEqual(await rowOf(path, "Shop.main"), [
    "400.00ms (100%)",
    "0.00ns (<0.01%)",
    "Shop.main",
  ]);
});

/** The diff's flame graph: its colours, its widths, and its agreement with the command. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { collapsed, launch, visit, written } from "../support/browser.mjs";

const browser = await launch();
after(() => browser.close());

// The second run is three times as long.
const runs = [
  collapsed({ "main;grew": 2000, "main;shrank": 3600, "main;steady": 2400, "main;gone": 2000 }),
  collapsed({
    "main;grew": 9000,
    "main;grew_[i]": 4000,
    "main;grew_[1]": 2000,
    "main;shrank": 4800,
    "main;steady": 7500,
    "main;new": 2700,
  }),
];
const page = written("html", "diff", ...runs);
const PLACES = { Grew: 0.2, Shrank: 0.5, "Within noise": 0.7, Gone: 0.9, New: 0.97 };

test("red grew, blue shrank, and code that vanished is still there", () =>
  visit(browser, page, async (reader) => {
    const legend = await reader.legend();
    for (const [name, across] of Object.entries(PLACES))
      assert.equal(await reader.colourAt(2, across), legend[name], name);
    const redness = (name) =>
      Number(`0x${legend[name].slice(1, 3)}`) - `0x${legend[name].slice(5)}`;
    assert.ok(redness("Grew") > 50 && redness("New") > 50);
    assert.ok(redness("Shrank") < -50 && redness("Gone") < -50);
    assert.match(
      await reader.point(2, PLACES.Grew),
      /^grew Before 20.0% 2,000 samples After 50.0% 15,000 samples Change \+30.0 pts/,
    );
    assert.match(await reader.point(2, PLACES.Gone), /^gone Before 20.0% .* After 0.0% .* Gone$/);
    assert.equal(await reader.search("gone|new"), "20.0% → 9.0% matched");
    assert.deepEqual(await reader.accessibilityFaults(), []);
  }));

test("either recording can give the widths", () =>
  visit(browser, page, async (reader) => {
    await reader.toggle("Before");
    assert.match(await reader.point(2, 0.35), /^shrank/);
    await reader.toggle("After");
    assert.match(await reader.point(2, 0.49), /^grew/);
    assert.match(await reader.point(2, 0.92), /^new/);
  }));

test("the page and the command find the same noise", async () => {
  for (const how of ["share", "none"]) {
    const options = ["diff", ...runs, "--normalize", how];
    const { rows } = JSON.parse(readFileSync(written("json", ...options), "utf8"));
    await visit(browser, written("html", ...options), async (reader) => {
      for (const { method, total_noise } of rows) {
        await reader.search(`^${method}$`);
        const shown = Number(/noise ±([\d.]+)/.exec(await reader.press("Enter"))[1]);
        assert.ok(Math.abs(shown - 100 * total_noise) <= 0.05, `${method}: ${shown}`);
      }
    });
  }
});

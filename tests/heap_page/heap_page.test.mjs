/** The page of a heap dump, served and as one file, on heaps whose contents are known. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { BUILD, folder, launch } from "../support/browser.mjs";
import { explore, IJEN, ijen, offline, served, started } from "../support/page.mjs";

const HOSTILE = "=</script></pre><img src=x onerror=alert(1)><!--&amp'";
/** A dump spells a package with slashes, and ijen with dots. */
const HOSTILE_CLASS = HOSTILE.replaceAll("/", ".");
/** Heaps.java plants 2,000 sessions and one more under that name, each with an array of 5,000. */
const SESSIONS = 2001;
const SESSION_BYTES = 16 + 16 + 5000;

process.env.XDG_CACHE_HOME = join(folder, "cache");
const [earlier, dump, odd] = ["earlier", "dump", "odd"].map((name) =>
  join(folder, `${name}.hprof`),
);
const sites = {};
let browser;
let jvm;

async function plant(what) {
  jvm.child.stdin.write(`${what}\n`);
  await once(jvm.child.stdout, "data");
}

before(async () => {
  jvm = await started("java", ["-Xmx128m", "-cp", join(BUILD, "workloads/classes"), "Heaps"]);
  await plant("values");
  ijen("heap", `${jvm.child.pid}`, "--no-report", "-f", earlier);
  await plant("map");
  await plant(`name ${HOSTILE}`);
  ijen("heap", `${jvm.child.pid}`, "--no-report", "-f", dump);
  const env = { ...process.env, PYTHONPATH: "tests" };
  execFileSync("/usr/bin/python3", ["tests/heap_page/odd_dumps.py", odd, HOSTILE], { env });
  sites.served = await served(dump, "--baseline", earlier);
  sites.plain = offline(dump, "--baseline", earlier);
  sites.values = offline(dump, "--baseline", earlier, "--values");
  browser = await launch();
});
after(() => Promise.all([browser.close(), sites.served.stop(), jvm.stop("SIGKILL")]));

/** The file as it is, and its answers unpacked. */
function contentOf(path) {
  const file = readFileSync(path);
  const blocks = [...`${file}`.matchAll(/octet-stream" id="[^"]*">([^<]*)</g)];
  assert.ok(blocks.length > 0);
  return Buffer.concat([
    file,
    ...blocks.map(([, text]) => inflateSync(Buffer.from(text, "base64"))),
  ]);
}

/** The row of a CSV file that starts so, by the names of its columns. */
function lineOf(csv, start) {
  const lines = csv.split("\n");
  const cells = lines.find((line) => line.startsWith(start)).split(",");
  return Object.fromEntries(lines[0].split(",").map((name, at) => [name, cells[at]]));
}

async function inBoth(hash, steps) {
  for (const site of [sites.served, sites.plain]) await explore(browser, site, hash, steps);
}

test("the leak is named first, and clicks lead to its objects and their root", () =>
  inBoth("", async (reader) => {
    assert.match(await reader.text(".findings li"), /^High .* Heaps.SESSIONS_BY_ID holds/);
    await reader.follow("Evidence");
    assert.match(await reader.text(".figures"), /java.util.HashMap .* size 2,001/);
    await reader.follow("Heaps$Session", "main");
    assert.match(await reader.text(".figures"), /Retained 4.91 KiB.* objects 2 Shallow 16 B/);
    const data = (await reader.rows("object")).find(([field]) => field === "data");
    assert.deepEqual([data[1], data.at(-1)], ["byte[]", "length 5,000"]);
    await reader.follow("Incoming");
    assert.equal((await reader.rows("incoming"))[0][0], "HashMap$Node.value");
    await reader.follow("Paths from roots");
    const steps = (await reader.rows("paths")).map(([step]) => step);
    assert.equal(steps[1], "static Heaps.SESSIONS_BY_ID: java.util.HashMap");
    assert.equal(steps.at(-1), "HashMap$Node.value: Heaps$Session");
    await reader.page.reload();
    assert.equal((await reader.rows("paths")).length, steps.length);
    await reader.page.goBack();
    assert.equal((await reader.rows("incoming")).length, 1);
  }));

test("the classes and their growth are what the workload made", () =>
  explore(browser, sites.served, "#page=classes", async (reader) => {
    const sessions = lineOf(await reader.csv("classes"), "Heaps$Session,");
    assert.deepEqual(
      [+sessions.objects, +sessions.retained_bytes],
      [SESSIONS, SESSIONS * SESSION_BYTES],
    );
    await reader.follow("Compare");
    const grown = lineOf(await reader.csv("diff"), "Heaps$Session,");
    assert.deepEqual([+grown.change_objects, grown.site], [SESSIONS, "Heaps.SESSIONS_BY_ID"]);
    await reader.follow("byte[]", "main");
    const arrays = lineOf(await reader.csv("diff"), "byte[],");
    assert.deepEqual([+arrays.change_bytes, arrays.site], [SESSIONS * 5016, "Heaps$Session.data"]);
  }));

test("Command has the page's --dump, and its --unreachable where the view takes that", async (t) => {
  const site = await served(dump, "--dump", "1", "--unreachable");
  t.after(() => site.stop());
  for (const [view, flags] of [
    ["classes", "--dump 1 --unreachable"],
    ["roots", "--dump 1"],
  ]) {
    const steps = async ({ page }) => {
      await page.locator(`[data-view=${view}] button`, { hasText: "Command" }).click();
      const command = await page.evaluate(() => navigator.clipboard.readText());
      assert.equal(command, `ijen view ${view} FILE ${flags}`);
      ijen(...command.replace("FILE", dump).split(" ").slice(1));
    };
    await explore(browser, site, `#page=${view}`, steps, {
      permissions: ["clipboard-read", "clipboard-write"],
    });
  }
});

test("the treemap's areas are bytes, and it is descended by mouse and by keys", () =>
  explore(browser, sites.plain, "#page=treemap", async (reader) => {
    const { page } = reader;
    const areaOf = async (selector) => {
      const { width, height } = await page.locator(selector).first().boundingBox();
      return width * height;
    };
    assert.match(await reader.text(".tile"), /^Heaps.SESSIONS_BY_ID HashMap/);
    const share = (await areaOf(".tile")) / (await areaOf(".map"));
    await page
      .locator(".tile")
      .first()
      .click({ position: { x: 20, y: 8 } });
    const [, percent] = /Retained [^,]*, ([\d.]+)%/.exec(await reader.text(".figures"));
    assert.ok(Math.abs(100 * share - percent) < 0.5, `${share} is not ${percent}%`);
    assert.match(await reader.text(".tile"), /^HashMap.table/);
    await page.locator(".tile").first().focus();
    await reader.press("ArrowDown");
    assert.match(await reader.text(".reading"), /× java.util.HashMap\$Node/);
    await reader.press("ArrowUp", "Enter");
    assert.equal(await reader.text(".crumbs"), "The whole heapHashMapHashMap$Node[]");
    await reader.press("u", "u");
    assert.equal(await reader.text(".crumbs"), "The whole heap");
    await reader.press("o");
    assert.match(await reader.text(".held"), /static Heaps.SESSIONS_BY_ID$/);
  }));

test("the file holds no value from the heap unless it is asked to", () => {
  const large = Buffer.from(Float64Array.of(-5_000_000_000).buffer);
  const [plain, values] = [sites.plain, sites.values].map(({ path }) => contentOf(path));
  for (const secret of ["s3cr3t-", "user1", "keeper", "onerror=alert", large]) {
    assert.ok(!plain.includes(secret), `${secret} is in the file`);
    assert.ok(values.includes(secret), `${secret} is not there with --values`);
  }
});

test("the file says where it holds no more, and keeps to its size", async () => {
  const statement = "SELECT max(id) AS id FROM objects WHERE class = 'java.lang.Integer'";
  const [{ id }] = JSON.parse(ijen("sql", dump, statement, "--format", "json")).rows;
  const sizeOf = (most) => statSync(offline(odd, "--values", "--max-size", most).path).size;
  assert.ok(sizeOf("1m") <= 2 ** 20 && sizeOf("4m") > 2 ** 20);
  await explore(browser, sites.plain, "", async (reader) => {
    await reader.follow("Evidence");
    assert.match(await reader.text("main"), /first 100 of 2,001.*holds no more rows. ijen open/);
    for (const hash of [`#page=object&id=${id}`, `#page=treemap&id=${id}`, "#page=sql"]) {
      await reader.go(hash);
      assert.match(await reader.text(".message"), /^This file .* ijen open on the dump/);
    }
  });
  const cut = join(folder, "cut.html");
  writeFileSync(cut, readFileSync(sites.plain.path).subarray(0, -5000));
  await explore(browser, { url: pathToFileURL(cut).href }, "", async (reader) =>
    assert.match(await reader.text("main"), /cut off or damaged/),
  );
});

test("SQL reads objects, links their ids, and words a refusal", () =>
  explore(browser, sites.served, "#page=sql", async (reader) => {
    const run = async (statement) => {
      await reader.page.getByLabel("SQL statement").fill(statement);
      await reader.press("Control+Enter");
    };
    await run("DELETE FROM classes");
    assert.match(await reader.text(".message"), /read/);
    await run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n");
    assert.match(await reader.text(".summary"), /the first 10,000 only/);
    await run("SELECT id, field(id, 'large') FROM objects WHERE class = 'Heaps$Values'");
    const [[id, large]] = await reader.rows("result");
    assert.equal(large, "-5000000000");
    await reader.follow(id, "main");
    assert.match(await reader.text("main"), /secret .* s3cr3t-töken/);
  }));

test("hostile names of threads and strings stay text", () =>
  explore(browser, sites.values, "#page=threads", async (reader) => {
    await reader.follow(HOSTILE, "main");
    assert.ok((await reader.text(".figures")).includes(HOSTILE));
    await reader.follow("Threads");
    assert.ok((await reader.csv("threads")).includes(`'${HOSTILE}`));
    await reader.follow("Stacks");
    await reader.page.getByRole("searchbox").fill("onerror");
    assert.ok((await reader.rows("stacks")).flat().includes(HOSTILE));
    assert.equal(await reader.page.locator("img").count(), 0);
  }));

test("hostile classes and fields stay text, and 64-bit ids stay exact", () =>
  explore(browser, offline(odd, "--title", HOSTILE), "", async (reader) => {
    assert.equal(await reader.text("h1"), HOSTILE);
    assert.ok((await reader.text(".findings li")).includes(`Cache.${HOSTILE} holds`));
    assert.ok((await reader.text(".map")).includes(`× ${HOSTILE_CLASS}`));
    await reader.follow("Evidence");
    assert.equal(reader.chosen.get("id"), `${2n ** 62n + 8n}`);
    await reader.follow("Contents");
    await reader.follow(`${2n ** 62n + 8n + 2n ** 16n}`, "main");
    const [, [field, , id]] = await reader.rows("object");
    assert.deepEqual([field, id], [HOSTILE, `${2n ** 62n + 24n + 2n ** 16n}`]);
    await reader.follow(HOSTILE_CLASS, ".figures");
    assert.equal((await reader.rows("dominators"))[0][1], HOSTILE_CLASS);
    assert.equal(await reader.page.locator("img").count(), 0);
  }));

test("every view has a page, and the page's own screens have no accessibility fault", () =>
  explore(browser, sites.served, "", async (reader) => {
    await reader.follow("Evidence");
    const object = `id=${reader.chosen.get("id")}`;
    assert.doesNotMatch((await reader.everyTab()).join(), /page=other/);
    for (const screen of [
      "overview",
      `treemap&${object}&theme=dark`,
      `object&tab=paths&${object}`,
    ]) {
      await reader.go(`#page=${screen}`);
      assert.deepEqual(await reader.accessibilityFaults(), [], screen);
    }
  }));

test("the server tells nothing without its token, and a lost one is said", async () => {
  const site = await served(odd);
  const { origin } = new URL(site.url);
  for (const path of ["/", "/page/about", "/page/view?name=classes"]) {
    const response = await fetch(origin + path);
    assert.equal(response.status, 401);
    assert.doesNotMatch(await response.text(), /onerror=alert/);
  }
  const steps = async (reader) => {
    assert.equal(await site.stop(), 0);
    await reader.follow("Roots");
    assert.match(await reader.text(".alerts"), /does not answer/);
    await reader.follow("Overview");
    assert.match(await reader.text(".findings li"), /holds/);
  };
  await explore(browser, site, "", steps, { tolerates: /ERR_CONNECTION_REFUSED/ });
});

test("of a JVM, an .html file gets the page and the dump its own name", () => {
  const run = (...words) => spawnSync(IJEN, words, { cwd: folder, encoding: "utf8" });
  assert.equal(run("heap", `${jvm.child.pid}`, "-f", "taken.html", "--fail-on", "high").status, 3);
  assert.ok(contentOf(join(folder, "taken.html")).includes("Heaps.SESSIONS_BY_ID holds"));
  assert.ok(readdirSync(folder).some((name) => name.startsWith(`heap-${jvm.child.pid}-`)));
  const refusals = [
    [["report", dump, "--values"], /are for the page/],
    [["report", dump, "-f", "x.html", "--class", "Foo"], /whole dump/],
    [["report", dump, "-o", "html", "--baseline", earlier, "-f", earlier], /input|replace/],
    [["open", dump, "--baseline", "taken.html"], /--baseline.*taken.html/],
  ];
  for (const [words, expected] of refusals) {
    const { status, stderr } = run(...words);
    assert.ok(status > 0);
    assert.match(stderr, expected);
  }
});

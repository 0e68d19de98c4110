/** Makes pages with the built ijen, and works them in the system's Chromium as a reader would. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const BUILD = resolve(process.env.IJEN_BUILD ?? "build");
const ROW_HEIGHT = 20;

export const folder = mkdtempSync(join(tmpdir(), "ijen-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let files = 0;

export function launch() {
  const program = process.env.CHROMIUM ?? "chromium";
  const found = execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" });
  return chromium.launch({ executablePath: found.trim(), args: ["--disable-gpu"] });
}

/** A file of collapsed stacks, from { "a;b": count }. */
export function collapsed(stacks) {
  const path = join(folder, `${files++}.collapsed`);
  const lines = Object.entries(stacks).map(([stack, count]) => `${stack} ${count}\n`);
  writeFileSync(path, lines.join(""));
  return path;
}

/** Runs `ijen ARGUMENTS -f FILE` and returns the file's path. */
export function written(extension, ...commandLine) {
  const path = join(folder, `${files++}.${extension}`);
  execFileSync(join(BUILD, "bin/ijen"), [...commandLine, "-f", path], { stdio: "pipe" });
  return path;
}

/** Runs the steps on the page. Any console error, dialog or request fails them. */
export async function visit(browser, path, steps, { hash = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const url = pathToFileURL(path).href;
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  try {
    await page.goto(url + hash);
    await steps(new Reader(page));
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

class Reader {
  constructor(page) {
    this.page = page;
  }

  drawn() {
    return this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }

  async text(selector) {
    await this.drawn();
    return (await this.page.locator(selector).innerText()).replace(/\s+/g, " ").trim();
  }

  /** Empty when there is none. */
  async tooltip() {
    await this.drawn();
    return (await this.page.isVisible(".tooltip")) ? this.text(".tooltip") : "";
  }

  /** Points at a visible row, at a share of the width, and returns the tooltip. */
  async point(row, across) {
    await this.drawn();
    const { x, y, width } = await this.page.locator("canvas").boundingBox();
    await this.page.mouse.move(x + width * across, y + (row + 0.5) * ROW_HEIGHT);
    return this.tooltip();
  }

  async click(row, across) {
    await this.point(row, across);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    return this.tooltip();
  }

  toggle(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async search(query) {
    await this.page.getByRole("searchbox").fill(query);
    return this.text(".matched");
  }

  /** As "#rrggbb", from above the row's text. */
  async colourAt(row, across) {
    await this.drawn();
    // Through a copy, because reading the page's own canvas earns a warning in the console.
    const read = (canvas, [y, share]) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, -Math.round(canvas.width * share), -y);
      return [...copy.getImageData(0, 0, 1, 1).data];
    };
    const pixel = await this.page.locator("canvas").evaluate(read, [row * ROW_HEIGHT + 2, across]);
    return hex(pixel);
  }

  /** The legend's colours, by name. */
  async legend() {
    const read = (items) =>
      items.map((item) => [
        item.childNodes[1].textContent,
        getComputedStyle(item.firstChild).backgroundColor.match(/\d+/g).map(Number),
      ]);
    const entries = await this.page.locator(".legend li").evaluateAll(read);
    return Object.fromEntries(entries.map(([name, channels]) => [name, hex(channels)]));
  }

  async accessibilityFaults() {
    await this.page.evaluate(
      readFileSync(createRequire(import.meta.url).resolve("axe-core"), "utf8"),
    );
    const { violations } = await this.page.evaluate(() => axe.run({ preload: false }));
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  }
}

function hex(channels) {
  const digits = channels.slice(0, 3).map((channel) => channel.toString(16).padStart(2, "0"));
  return `#${digits.join("")}`;
}

/** Times a page for flame_graph.py: `node flame_graph.mjs PAGE load|all` prints milliseconds. */
import { pathToFileURL } from "node:url";
import { launch } from "../tests/support/browser.mjs";

/** In the page. Each step counts its handler and the drawing, not the wait for the next frame. */
async function work() {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const median = async (step) => {
    const times = [];
    for (let round = 0; round < 9; round++) {
      await nextFrame();
      await nextFrame();
      const frameStart = nextFrame().then(() => performance.now());
      const start = performance.now();
      step(round);
      const handled = performance.now() - start;
      await nextFrame();
      times.push(handled + performance.now() - (await frameStart));
    }
    return times.sort((a, b) => a - b)[4];
  };
  const canvas = document.querySelector("canvas");
  const field = document.querySelector("input");
  const { x, y } = canvas.getBoundingClientRect();
  const click = (row) =>
    canvas.dispatchEvent(new MouseEvent("click", { clientX: x + 9, clientY: y + row * 20 + 9 }));
  const search = (text) => {
    field.value = text;
    field.dispatchEvent(new Event("input"));
  };
  const timings = { zoom: await median((round) => click(round % 2 ? 0 : 10 + round)) };
  click(0);
  timings.search = await median((round) => search(`component${round}\\d*\\.op`));
  search("");
  timings.reverse = await median(() => document.querySelector("button").click());
  return timings;
}

const [path, steps] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
const loads = [];
for (let round = 0; round < 3; round++) {
  await page.goto(pathToFileURL(path).href);
  const drawn = () =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  loads.push(await page.evaluate(drawn));
}
const rest = steps === "all" ? await page.evaluate(work) : {};
console.log(JSON.stringify({ load: Math.min(...loads), ...rest }));
await browser.close();

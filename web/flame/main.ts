/** Starts the flame graph from the data that follows the script in the same file. */
import { element } from "../dom";
import { applyTheme } from "../theme";
import { diffReading } from "./diff";
import { Page } from "./page";
import { decodeProfile, type Header } from "./profile";
import { singleReading } from "./single";

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

try {
  const suffixes = [...document.querySelectorAll("script[id^=header]")].map(({ id }) =>
    id.slice("header".length),
  );
  const headers: Header[] = suffixes.map((suffix) => JSON.parse(embedded(`header${suffix}`)));
  const chosen = () => {
    const name = new URLSearchParams(location.hash.slice(1)).get("profile");
    return Math.max(
      0,
      headers.findIndex((header) => header.name === name),
    );
  };
  const shown = chosen();
  addEventListener("hashchange", () => chosen() !== shown && location.reload());
  const profile = decodeProfile(headers[shown], embedded(`stacks${suffixes[shown]}`));
  const reading = profile.diff ? diffReading(profile, profile.diff) : singleReading(profile);
  document.title = `${profile.title}: ${profile.subject}`;
  new Page(profile, reading, headers).mount(document.body);
} catch (error) {
  applyTheme("");
  const advice = "This flame graph cannot be shown. If the file is damaged, export it again.";
  document.body.prepend(element("p", { class: "message" }, `${advice} (${error})`));
}

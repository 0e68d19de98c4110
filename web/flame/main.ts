/** Starts the flame graph from the data that follows the script in the same file. */
import { element } from "../dom";
import { applyTheme } from "../theme";
import { diffReading } from "./diff";
import { Page } from "./page";
import { decodeProfile } from "./profile";
import { singleReading } from "./single";

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

try {
  const profile = decodeProfile(JSON.parse(embedded("header")), embedded("stacks"));
  const reading = profile.diff ? diffReading(profile, profile.diff) : singleReading(profile);
  document.title = `${profile.title}: ${profile.subject}`;
  new Page(profile, reading).mount(document.body);
} catch (error) {
  applyTheme("");
  const advice = "This flame graph cannot be shown. If the file is damaged, export it again.";
  document.body.prepend(element("p", { class: "message" }, `${advice} (${error})`));
}

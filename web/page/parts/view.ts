/** Any view of the engine as a card, drawn by its shape. It knows no view by name. */
import { button, copyText, element, fill, pairs } from "../../dom";
import { formatCount } from "../../format";
import { FILTERS } from "../address";
import type { Context } from "../context";
import type { Parameters } from "../engine/engine";
import { type Answer, type Table, textsOf } from "../engine/wire";
import { howToRecord } from "../recording_hints";
import { cellText, headingOf } from "./cells";
import { chartsOf } from "./chart";
import type { ColumnOptions } from "./columns";
import { csvOf, download } from "./csv";
import { Grid } from "./grid";
import { Panel, prose, type Question } from "./panel";

export interface ViewOptions extends ColumnOptions {
  view: string;
  heading?: string;
  /** Beside the filters. */
  parameters?(): Parameters;
  /** In place of the question about the view. */
  question?(): Question | string;
  /** Filters that do not apply here. */
  ignores?: string[];
  /** The first row's long texts are shown whole before any row is chosen. */
  opensDetail?: boolean;
  /** Words under the rows. */
  note?: string;
  /** Without the buttons, for a narrow card. */
  isPlain?: boolean;
  /** The heading is the start of the table's own title. */
  titled?: boolean;
  /** More about the row that the reader is on. */
  detail?(table: Table, row: number): HTMLElement | undefined;
  onTable?(table: Table): void;
}

/** Text that may not fit its cell. */
const LONG = 40;

function shellWord(word: string): string {
  return /^[\w./:,-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}

/** Offsets in a period mean nothing to a command, which opens all that there is. */
function withDates(parameters: Parameters, { clock, address }: Context): Parameters {
  const dates = (clock.range(address) ?? [0, clock.length]).map((at) => clock.dateAt(at));
  return [
    ...parameters.filter(([name]) => name !== "from" && name !== "to"),
    ["from", dates[0].toISOString()],
    ["to", dates[1].toISOString()],
  ];
}

function commandOf({ parameters }: Question, context: Context): string {
  const exact = context.engine.backend.period ? withDates(parameters, context) : parameters;
  const words = exact.map(([name, value]) => {
    if (name === "name") return `${value} FILE`;
    const isFlag = ["lines", "reverse", "threads", "idle", "signatures"].includes(name);
    return name === "least" || name === "rows"
      ? ""
      : isFlag
        ? `--${name}`
        : `--${name} ${shellWord(value)}`;
  });
  return ["ijen view", ...words].filter(Boolean).join(" ");
}

export class ViewPanel extends Panel {
  private readonly grid: Grid;
  private readonly heading: HTMLElement;
  private readonly note: HTMLElement[];
  private readonly summary = element("span", { class: "summary" });
  private readonly detail = element("div", { class: "detail", tabindex: "0", hidden: "" });
  private readonly charts = element("div", { class: "charts" });
  private readonly filter: HTMLInputElement;
  private readonly tools: HTMLElement;
  private readonly refreshers: ((table: Table) => void)[] = [];

  constructor(
    context: Context,
    private readonly options: ViewOptions,
  ) {
    super(context);
    const { views } = context.about;
    const known = views.map((row) => views.text(row, "name")).indexOf(options.view);
    const summary = known < 0 ? options.view : views.text(known, "summary");
    const heading = options.heading ?? summary.replace(/^./, (first) => first.toUpperCase());
    this.heading = element("h2", {}, heading);
    this.note = options.note ? [element("p", { class: "note" }, options.note)] : [];
    this.grid = new Grid(context, heading, options);
    this.grid.onRow = (row) => this.showDetail(row);
    const label = `Filter the rows of ${heading}`;
    this.filter = element("input", { type: "search", placeholder: "Filter", "aria-label": label });
    this.filter.addEventListener("input", () => {
      this.grid.setFilter(this.filter.value);
      this.detail.hidden = true;
      this.summarise();
    });
    const copy = () => {
      // A heap dump's views have the flags that the page itself was opened with.
      const flags = known < 0 ? "" : views.text(known, "flags");
      copyText(commandOf(this.question() as Question, context) + flags);
      context.announce("Copied the command");
    };
    const save = () => {
      const table = this.answer?.view;
      if (!table) return;
      const rows = this.grid.root.isConnected ? this.grid.exported : table.map((row) => row);
      download(`${options.view}.csv`, csvOf(table, rows));
    };
    this.tools = element(
      "div",
      { class: "tools", hidden: "" },
      this.filter,
      !options.question &&
        !options.isPlain &&
        button({ title: "Copy the command that prints this" }, copy, "Command"),
      !options.isPlain && button({ title: "Save the rows as CSV" }, save, "CSV"),
    );
    const top = element("header", {}, this.heading, this.summary, this.tools);
    this.root.dataset.view = options.view;
    this.root.append(top, this.remarks, this.body);
  }

  /** `refresh` is called whenever the rows are drawn. */
  addTool(tool: HTMLElement, refresh: (table: Table) => void): void {
    this.tools.prepend(tool);
    this.refreshers.push(refresh);
  }

  onKey(event: KeyboardEvent): void {
    if (event.key !== "/" || !this.filter.offsetParent) return;
    event.preventDefault();
    this.filter.focus();
  }

  protected question(): Question | string {
    const { view, parameters, question, ignores } = this.options;
    if (question) return question();
    const filters = this.context.address.pick(FILTERS.filter((name) => !ignores?.includes(name)));
    return { name: "view", parameters: [["name", view], ...filters, ...(parameters?.() ?? [])] };
  }

  protected say(...lines: string[]): void {
    this.tools.hidden = true;
    this.root.classList.add("empty");
    fill(this.summary);
    super.say(...lines);
  }

  protected draw(answer: Answer, isNew: boolean): void {
    const table = answer.view;
    if (isNew) this.options.onTable?.(table);
    if (table.rows === 0) {
      const hint = howToRecord(this.context, this.options.view, this.options.profile?.());
      this.remark([]);
      this.say(table.emptyReason || "No rows.", ...(hint ? [hint] : textsOf(answer.warnings)));
      return;
    }
    this.tools.hidden = false;
    for (const refresh of this.refreshers) refresh(table);
    this.filter.hidden = table.isUpright || (table.rows < 12 && !this.filter.value);
    this.root.classList.remove("empty");
    if (table.isUpright) {
      if (isNew) this.place(this.lists(table));
    } else {
      const charts = table.shape === "series" && table.rows > 1 ? [this.charts] : [];
      if (charts.length > 0) fill(this.charts, ...chartsOf(this.context, table));
      this.place(...charts, this.grid.root, this.detail, ...this.note);
      this.grid.show(table);
      if (isNew) this.showDetail(this.grid.row, this.options.opensDetail);
    }
    this.summarise();
  }

  private summarise(): void {
    const table = this.answer?.view;
    if (!table) return;
    const [start, ...rest] = table.title.split(/: |; |, (?=in steps|estimated)| \((?=[^)]*\)$)/);
    const all = formatCount(table.allRows, "rows");
    const shown = this.filter.value ? this.grid.count : table.rows;
    const count = shown < table.allRows ? `${shown.toLocaleString("en-US")} of ${all}` : all;
    const hasCount =
      !table.isUpright && table.shape !== "tree" && table.rows > 1 && !this.options.titled;
    const figures = rest
      .filter((part) => !/^[\d,]+$/.test(part))
      .join(" · ")
      .replace(/\)$/, "")
      .replace(/(\d) us\b/g, "$1 µs");
    if (this.options.titled) fill(this.heading, start);
    this.summary.title = table.title;
    fill(this.summary, ...prose([figures, hasCount && count].filter(Boolean).join(" · ")));
  }

  private entries(table: Table, row: number, columns: number[]): HTMLElement[] {
    return pairs(
      columns.map((column) => {
        const text = cellText(this.context, table, row, column);
        const isBlock = text.includes("\n") && text.length > 400;
        return [headingOf(table.columns[column]), isBlock ? element("pre", {}, text) : text];
      }),
    );
  }

  /** Of many, each is made when it is opened: a thread dump can be megabytes. */
  private lists(table: Table): HTMLElement {
    const listOf = (row: number) => {
      const columns = table.columns.flatMap(({ audience }, at) =>
        audience !== "scripts" && table.value(row, at) !== null ? [at] : [],
      );
      const isShort = columns.every((at) => table.text(row, at).length < LONG);
      const kind = isShort ? "list short" : "list";
      return element("dl", { class: kind }, ...this.entries(table, row, columns));
    };
    const folded = (row: number) => {
      const title = element("summary", {}, cellText(this.context, table, row, 0));
      const made = element("details", {}, title);
      made.addEventListener("toggle", () => made.append(listOf(row)), { once: true });
      made.open = row === table.rows - 1;
      return made;
    };
    const lists = table.rows === 1 ? [listOf(0)] : table.map(folded);
    return element("div", { class: "lists", tabindex: "0" }, ...lists);
  }

  private showDetail(chosen: number | undefined, orFirst = false): void {
    const table = this.answer?.view;
    const row = chosen ?? (orFirst ? 0 : -1);
    this.detail.hidden = true;
    if (!table || table.shape === "tree" || row < 0) return;
    const long = table.columns.flatMap(({ audience }, at) => {
      const value = table.value(row, at);
      return audience !== "people" && typeof value === "string" && value.length > LONG ? [at] : [];
    });
    const more = this.options.detail?.(table, row);
    this.detail.hidden = long.length === 0 && !more;
    const list = element("dl", { class: "list" }, ...this.entries(table, row, long));
    fill(this.detail, long.length > 0 && list, more);
  }
}

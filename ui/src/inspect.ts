// Reading values off a chart, by pointer or by keyboard, and opening a launch's run.
import type uPlot from "uplot";
import type { Launch, Line, Plot } from "./plot";
import { formatValue, onScale } from "./scale";

interface Pick {
  line: Line;
  launch: Launch;
}

/** How near to a launch the pointer must be, in pixels. */
const reach = 7;
/** The radius of a median's marker, which lies over the launches. */
const medianReach = 5;

function element(tag: string, className: string, text = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export class Inspector {
  private readonly tip = element("div", "tip");
  private readonly ring = element("div", "ring");
  private readonly picks: Pick[];
  private picked: Pick | undefined;
  private step = -1;

  constructor(
    private readonly chart: uPlot,
    private readonly plot: Plot,
    frame: HTMLElement,
  ) {
    this.picks = plot.lines.flatMap((line) => (line.launches ?? []).map((launch) => ({ line, launch })));
    this.tip.setAttribute("role", "status");
    chart.over.append(this.ring, this.tip);
    this.hide();

    let pressedAt = 0;
    chart.over.addEventListener("pointermove", (event) => this.point(event));
    chart.over.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.hide());
    chart.over.addEventListener("pointerdown", (event) => {
      pressedAt = event.clientX;
      this.point(event);
    });
    chart.over.addEventListener("click", (event) => {
      if (Math.abs(event.clientX - pressedAt) < reach) this.open(event.ctrlKey || event.metaKey);
    });
    frame.addEventListener("keydown", (event) => this.press(event));
    frame.addEventListener("blur", () => this.hide());
  }

  private point(event: PointerEvent): void {
    const box = this.chart.over.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const index = this.chart.posToIdx(x);
    const distanceTo = (at: number, value: number) => Math.hypot(this.chart.valToPos(at, "x") - x, this.y(value) - y);
    const isOnMedian = this.plot.lines.some((line) => {
      const [at, median] = [this.plot.steps[index]?.at, line.values[index]];
      // The median of one launch has no spread, and is that launch.
      return at !== undefined && median != null && line.low?.[index] != null && distanceTo(at, median) <= medianReach;
    });
    let nearest: Pick | undefined;
    let least = reach;
    for (const pick of this.picks) {
      const distance = distanceTo(pick.launch[0], pick.launch[1]);
      if (distance < least) [nearest, least] = [pick, distance];
    }
    if (nearest && !isOnMedian) this.showLaunch(nearest);
    else this.showStep(index, y);
  }

  private y(value: number): number {
    return this.chart.valToPos(onScale(this.chart, value), "y");
  }

  /** Left and right walk the steps; up and down walk the launches of a step. */
  private press(event: KeyboardEvent): void {
    const last = this.plot.steps.length - 1;
    const steps: Record<string, number> = { ArrowLeft: this.step - 1, ArrowRight: this.step + 1, Home: 0, End: last };
    const step = steps[event.key];
    if (event.altKey || event.metaKey) return;
    if (step !== undefined) this.showStep(Math.max(0, Math.min(last, step)), 0);
    else if (event.key === "ArrowUp" && this.picks.length > 0) this.walkLaunches(1);
    else if (event.key === "ArrowDown" && this.picks.length > 0) this.walkLaunches(-1);
    else if (event.key === "Enter") this.open(event.ctrlKey);
    else if (event.key === "Escape") this.hide();
    else return;
    event.preventDefault();
  }

  private walkLaunches(direction: 1 | -1): void {
    this.step = Math.max(this.step, 0);
    const here = this.picks
      .filter((pick) => this.chart.valToIdx(pick.launch[0]) === this.step)
      .sort((a, b) => direction * (a.launch[1] - b.launch[1]));
    const next = here[this.picked ? here.indexOf(this.picked) + 1 : 0];
    if (next) this.showLaunch(next);
  }

  private open(inNewTab: boolean): void {
    const run = this.picked && this.plot.runs?.[this.picked.launch[2]];
    if (run && inNewTab) window.open(run.link, "_blank", "noopener");
    else if (run) location.assign(run.link);
  }

  private showLaunch(pick: Pick): void {
    const [at, value, run] = pick.launch;
    const [x, y] = [this.chart.valToPos(at, "x"), this.y(value)];
    this.choose(pick);
    this.ring.style.translate = `${x}px ${y}px`;
    this.show(x, y, [
      element("strong", "", this.plot.runs?.[run]?.caption),
      this.row(pick.line, value),
      element("small", "", "One launch. Click or press Enter to open its run"),
    ]);
  }

  private showStep(index: number, y: number): void {
    const step = this.plot.steps[index];
    if (!step) return;
    this.step = index;
    this.choose(undefined);
    const rows = this.plot.lines.flatMap((line) => {
      const [value, low, high] = [line.values[index], line.low?.[index], line.high?.[index]];
      if (value == null || line.faint) return [];
      const row = this.row(line, value);
      if (low != null && high != null) {
        row.append(element("small", "", `${formatValue(this.plot, low, false)} to ${formatValue(this.plot, high, false)}`));
      }
      return [row];
    });
    for (const note of this.plot.notes ?? []) if (note.from <= step.at && step.at <= note.to) rows.push(element("small", "", note.text));
    if (this.plot.runs) rows.push(element("small", "", "Medians, with the middle half"));
    this.show(this.chart.valToPos(step.at, "x"), y, [element("strong", "", step.label), ...rows]);
  }

  private choose(pick: Pick | undefined): void {
    this.picked = pick;
    this.ring.hidden = !pick;
    this.chart.over.classList.toggle("pointing", pick !== undefined);
  }

  private row(line: Line, value: number): HTMLElement {
    const row = element("div", "tip-row");
    row.append(element("span", `key ${line.tone}`, line.name), element("b", "", formatValue(this.plot, value)));
    return row;
  }

  private show(x: number, y: number, content: HTMLElement[]): void {
    this.tip.replaceChildren(...content);
    this.tip.hidden = false;
    const { clientWidth, clientHeight } = this.chart.over;
    const fitsRight = x + 14 + this.tip.offsetWidth <= clientWidth;
    const left = fitsRight ? x + 14 : Math.max(-40, x - 14 - this.tip.offsetWidth);
    const top = Math.max(0, Math.min(y + 10, clientHeight - this.tip.offsetHeight));
    this.tip.style.translate = `${left}px ${top}px`;
  }

  private hide(): void {
    this.choose(undefined);
    this.tip.hidden = true;
  }
}

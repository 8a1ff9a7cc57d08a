// Turns each .chart element, which holds a Plot as JSON, into a uPlot chart.
import uPlot from "uplot";
import { Inspector } from "./inspect";
import { noteLineHeight, noteLines } from "./notes";
import { colour, font, Painter } from "./paint";
import { rememberPlace } from "./place";
import type { Plot } from "./plot";
import { formatTick, formatTime, onScale, shorten, valueRange, valueTicks } from "./scale";

const tickLength = 18;
/** How far a drag must go to zoom, in pixels. */
const leastDrag = 8;

/** Charts are drawn as they come near the window, so a long page opens at once. */
export function drawCharts(): void {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        observer.unobserve(target);
        draw(target as HTMLElement);
      }
    },
    { rootMargin: "1200px" },
  );
  for (const frame of document.querySelectorAll(".chart")) observer.observe(frame);
}

function draw(frame: HTMLElement): void {
  const plot = JSON.parse(frame.querySelector("script")?.textContent ?? "") as Plot;
  const data: uPlot.AlignedData = [plot.steps.map((step) => step.at), ...plot.lines.map((line) => line.values)];
  const size = () => ({ width: frame.clientWidth, height: frame.clientHeight });
  const chart = new uPlot({ ...size(), ...options(plot) }, data, frame);
  new Inspector(chart, plot, frame);
  if (plot.zoom) zoomByTouch(chart);
  chart.hooks.draw?.push(() => countStrays(chart, plot, frame));
  new ResizeObserver(() => frame.clientWidth > 0 && chart.setSize(size())).observe(frame);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw());
  frame.classList.add("drawn");
}

function options(plot: Plot): Omit<uPlot.Options, "width" | "height"> {
  const range = valueRange(plot);
  return {
    padding: [(chart) => 22 + noteLineHeight * noteLines(chart, plot).length, 20, 0, 0],
    legend: { show: false },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "UTC"),
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: plot.zoom === true, y: false, setScale: false, dist: leastDrag },
    },
    scales: {
      x: { time: plot.x.time, range: () => [plot.x.min, plot.x.max] },
      y: { distr: plot.y.scale === "linear" ? 1 : 3, range: () => range },
    },
    axes: [xAxis(plot), yAxis(plot)],
    series: [
      {},
      ...plot.lines.map((line) => ({
        label: line.name,
        stroke: () => colour(line.tone),
        width: line.faint ? 1 : 1.75,
        dash: line.tone === "base" ? [5 * devicePixelRatio, 3 * devicePixelRatio] : [],
        points: { show: false },
      })),
    ],
    hooks: {
      drawAxes: [(chart) => new Painter(chart, plot).beneathLines()],
      draw: [(chart) => new Painter(chart, plot).aboveLines()],
      setSelect: [(chart) => zoom(chart, plot)],
    },
  };
}

function axis(title: string): uPlot.Axis {
  return {
    label: shorten(title, 48),
    labelSize: 20,
    labelFont: font(12, 500),
    font: font(12),
    stroke: () => colour("muted"),
    grid: { stroke: () => colour("grid"), width: 1 },
    ticks: { show: false },
    gap: 7,
  };
}

function xAxis(plot: Plot): uPlot.Axis {
  const common = { ...axis(plot.x.title), size: 28 };
  if (plot.x.time) {
    return { ...common, space: 62, values: (_chart, ticks, _axis, _space, gap) => ticks.map((tick) => formatTime(tick, gap)) };
  }
  const labels = new Map(plot.steps.map((step) => [step.at, shorten(step.tick ?? step.label, tickLength)]));
  const room = 10 + 6.8 * [...labels.values()].reduce((longest, label) => Math.max(longest, label.length), 0);
  return {
    ...common,
    splits: (chart) => {
      const gap = (room / (chart.bbox.width / devicePixelRatio)) * (plot.x.max - plot.x.min);
      const ticks: number[] = [];
      for (const at of tickPlaces(plot)) if (ticks.every((tick) => Math.abs(at - tick) >= gap)) ticks.push(at);
      return ticks.sort((a, b) => a - b);
    },
    values: (_chart, ticks) => ticks.map((tick) => labels.get(tick) ?? ""),
  };
}

/** The steps in the order in which they get room on the axis: first those that a change led to, the slowdowns before the rest. */
function tickPlaces(plot: Plot): number[] {
  const places = plot.steps.map((step) => step.at);
  const after = (kind: string) => (plot.marks ?? []).filter((mark) => mark.kind === kind).flatMap((mark) => places.find((at) => at > mark.at) ?? []);
  return [...after("regression"), ...after("improvement"), ...places];
}

function yAxis(plot: Plot): uPlot.Axis {
  return {
    ...axis(plot.y.title),
    size: (_chart, labels: string[] | null) => 18 + 8 * Math.max(4, ...(labels ?? []).map((label) => label.length)),
    splits: (chart, _axis, min, max) => valueTicks(plot, min, max, Math.max(3, Math.floor(chart.height / 40))),
    filter: (_chart, ticks) => ticks,
    values: (_chart, ticks) => ticks.map((tick) => formatTick(plot, tick)),
  };
}

function countStrays(chart: uPlot, plot: Plot, frame: HTMLElement): void {
  const strays = plot.lines.flatMap((line) => line.launches ?? []).filter(([, value]) => onScale(chart, value) !== value).length;
  const text = `${strays === 1 ? "An arrow marks a value" : `Arrows mark ${strays} values`} off the scale.`;
  frame.parentElement?.querySelector("[data-strays]")?.replaceChildren(strays > 0 ? text : "");
}

/** uPlot follows only the mouse. A finger that moves up or down still scrolls the page, which cancels the drag. */
function zoomByTouch(chart: uPlot): void {
  const { over } = chart;
  const place = (event: PointerEvent) => Math.min(Math.max(event.clientX - over.getBoundingClientRect().left, 0), over.clientWidth);
  let start = 0;
  const select = (event: PointerEvent, done: boolean) => {
    if (event.pointerType !== "touch") return;
    const width = event.type === "pointercancel" ? 0 : Math.abs(place(event) - start);
    chart.setSelect({ left: Math.min(start, place(event)), top: 0, width: width < 3 * leastDrag ? 0 : width, height: over.clientHeight }, done);
  };
  over.classList.add("zoomable");
  over.addEventListener("pointerdown", (event) => (start = place(event)));
  over.addEventListener("pointermove", (event) => select(event, false));
  over.addEventListener("pointercancel", (event) => select(event, false));
  over.addEventListener("pointerup", (event) => select(event, true));
}

/** A zoom goes through the address, so that it can be shared and the server can send the launches it had thinned out. */
function zoom(chart: uPlot, plot: Plot): void {
  const { left, width } = chart.select;
  if (!plot.zoom || width === 0) return;
  const [from, to] = [chart.posToVal(left, "x"), chart.posToVal(left + width, "x")];
  const instant = (seconds: number) => new Date(seconds * 1000).toISOString().replace(".000", "");
  const keys = plot.x.time
    ? [instant(Math.floor(from)), instant(Math.ceil(to))]
    : plot.steps.filter((step) => step.at >= from && step.at <= to).map((step) => step.key);
  const [first, last] = [keys[0], keys.at(-1)];
  if (first === undefined || last === undefined) {
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    return;
  }
  const address = new URL(location.href);
  address.searchParams.set("from", first);
  address.searchParams.set("to", last);
  rememberPlace(chart.root.parentElement);
  location.assign(address);
}

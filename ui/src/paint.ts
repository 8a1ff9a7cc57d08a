// What uPlot does not draw itself: spreads, launches, markers, marks and shades.
import type uPlot from "uplot";
import { noteLineHeight, noteLines } from "./notes";
import type { Line, Plot } from "./plot";
import { onScale, shorten } from "./scale";

export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function font(pixels: number, weight = 400): string {
  return `${weight} ${pixels}px ${getComputedStyle(document.body).fontFamily}`;
}

// Outlines around the origin, with a radius of about 1. The style sheet gives legends the same shapes.
const triangle = [[0, -1.25], [1.2, 0.9], [-1.2, 0.9]] as const;
const square = [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]] as const;
const diamond = [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]] as const;
const outlines: Record<string, readonly (readonly [number, number])[]> = {
  base: square,
  s2: square,
  s3: triangle,
  s4: diamond,
  s5: triangle.map(([x, y]) => [x, -y] as const),
  s6: triangle.map(([x, y]) => [-y, x] as const),
};

export class Painter {
  private readonly ctx: CanvasRenderingContext2D;
  private readonly px = devicePixelRatio;

  constructor(
    private readonly chart: uPlot,
    private readonly plot: Plot,
  ) {
    this.ctx = chart.ctx;
  }

  beneathLines(): void {
    this.layer(() => this.shades());
    this.layer(() => this.rules());
    for (const line of this.plot.lines) this.layer(() => this.spread(line));
    for (const line of this.plot.lines) this.layer(() => this.launches(line));
    this.layer(() => this.marks());
    this.layer(() => this.notes());
  }

  aboveLines(): void {
    for (const line of this.plot.lines) if (!line.faint) this.layer(() => this.medians(line));
    for (const line of this.plot.lines) this.layer(() => this.strays(line));
  }

  private layer(paint: () => void): void {
    this.ctx.save();
    this.ctx.setLineDash([]);
    paint();
    this.ctx.restore();
  }

  private x(value: number): number {
    return this.chart.valToPos(value, "x", true);
  }

  private y(value: number): number {
    return this.chart.valToPos(value, "y", true);
  }

  private segment(x0: number, y0: number, x1: number, y1: number): void {
    this.ctx.beginPath();
    this.ctx.moveTo(x0, y0);
    this.ctx.lineTo(x1, y1);
    this.ctx.stroke();
  }

  private marker(tone: string, x: number, y: number, radius: number): void {
    const outline = outlines[tone];
    this.ctx.beginPath();
    if (!outline) this.ctx.arc(x, y, radius, 0, 2 * Math.PI);
    for (const [dx, dy] of outline ?? []) this.ctx.lineTo(x + dx * radius, y + dy * radius);
    this.ctx.closePath();
  }

  private shades(): void {
    const { top, height } = this.chart.bbox;
    for (const shade of this.plot.shades ?? []) {
      const [left, right] = [this.x(shade.from), this.x(shade.to)];
      this.ctx.fillStyle = this.ctx.strokeStyle = colour(shade.kind);
      this.ctx.globalAlpha = shade.provisional ? 0.05 : 0.11;
      this.ctx.fillRect(left, top, right - left, height);
      this.ctx.globalAlpha = 1;
      this.ctx.lineWidth = 2 * this.px;
      this.ctx.setLineDash(shade.provisional ? [3 * this.px, 3 * this.px] : []);
      this.segment(left, top, right, top);
      this.ctx.font = font(11 * this.px, 600);
      const word = (shade.kind === "regression" ? "worse" : "better") + (shade.provisional ? "?" : "");
      const fits = this.ctx.measureText(word).width < right - left;
      this.ctx.textAlign = "center";
      this.ctx.textBaseline = "bottom";
      this.ctx.fillText(fits ? word : shade.kind === "regression" ? "▲" : "▽", (left + right) / 2, top - 4 * this.px);
    }
  }

  private notes(): void {
    const { top, height } = this.chart.bbox;
    const lines = noteLines(this.chart, this.plot);
    this.ctx.fillStyle = this.ctx.strokeStyle = colour("ink");
    this.ctx.font = font(11 * this.px);
    this.ctx.lineWidth = this.px;
    this.ctx.setLineDash([3 * this.px, 3 * this.px]);
    this.ctx.textAlign = "left";
    this.ctx.textBaseline = "top";
    lines.forEach(({ note, text }, i) => {
      const [x, width] = [this.x(note.from), this.ctx.canvas.width];
      const longest = Math.max(...lines.filter((line) => line.note === note).map((line) => this.ctx.measureText(line.text).width));
      this.ctx.fillText(text, Math.max(0, Math.min(x, width - longest)), (2 + i * noteLineHeight) * this.px, width);
      // On a trend, the change point has drawn the rule.
      if (lines[i - 1]?.note !== note && !this.plot.marks) this.segment(x, (1 + lines.length * noteLineHeight) * this.px, x, top + height);
    });
  }

  private rules(): void {
    const { left, width } = this.chart.bbox;
    this.ctx.strokeStyle = colour("muted");
    this.ctx.lineWidth = this.px;
    for (const rule of this.plot.rules ?? []) {
      this.ctx.setLineDash(rule === 1 ? [] : [2 * this.px, 4 * this.px]);
      this.segment(left, this.y(rule), left + width, this.y(rule));
    }
  }

  /** A ribbon along each unbroken stretch of the line, or a bar where a stretch is one step. */
  private spread(line: Line): void {
    const stretches: [number, number, number][][] = [[]];
    this.plot.steps.forEach((step, i) => {
      const [low, high] = [line.low?.[i], line.high?.[i]];
      if (low == null || high == null) stretches.push([]);
      else stretches.at(-1)?.push([this.x(step.at), this.y(onScale(this.chart, low)), this.y(onScale(this.chart, high))]);
    });
    this.ctx.fillStyle = colour(line.tone);
    this.ctx.globalAlpha = 0.17;
    for (const stretch of stretches) {
      const [only] = stretch;
      if (only && stretch.length === 1) this.ctx.fillRect(only[0] - 7 * this.px, only[2], 14 * this.px, only[1] - only[2]);
      this.ctx.beginPath();
      for (const [x, low] of stretch) this.ctx.lineTo(x, low);
      for (const [x, , high] of stretch.reverse()) this.ctx.lineTo(x, high);
      this.ctx.fill();
    }
  }

  private launches(line: Line): void {
    const launches = line.launches ?? [];
    const crowded = launches.length > 400;
    this.ctx.fillStyle = colour(line.tone);
    this.ctx.globalAlpha = crowded ? 0.3 : 0.42;
    for (const [at, value] of launches) {
      if (onScale(this.chart, value) !== value) continue;
      this.marker(line.tone, this.x(at), this.y(value), (crowded ? 1.5 : 2.1) * this.px);
      this.ctx.fill();
    }
  }

  /** An arrow at the edge stands for each launch that is off the scale. */
  private strays(line: Line): void {
    this.ctx.fillStyle = colour(line.tone);
    this.ctx.font = font(15 * this.px, 700);
    this.ctx.textAlign = "center";
    for (const [at, value] of line.launches ?? []) {
      const edge = onScale(this.chart, value);
      this.ctx.textBaseline = value > edge ? "top" : "bottom";
      if (edge !== value) this.ctx.fillText(value > edge ? "↑" : "↓", this.x(at), this.y(edge));
    }
  }

  private medians(line: Line): void {
    const crowded = this.chart.bbox.width / this.plot.steps.length < 11 * this.px;
    this.ctx.fillStyle = colour(line.tone);
    this.ctx.strokeStyle = colour("surface");
    this.ctx.lineWidth = 2 * this.px;
    const every = crowded ? Math.ceil(this.plot.steps.length / 12) : 1;
    this.plot.steps.forEach((step, i) => {
      const value = line.values[i];
      if (value == null || onScale(this.chart, value) !== value || (i % every !== 0 && line.values[i - 1] != null)) return;
      this.marker(line.tone, this.x(step.at), this.y(value), (this.plot.steps.length > 12 ? 2.8 : 4) * this.px);
      this.ctx.stroke();
      this.ctx.fill();
    });
  }

  /** Change points come first, so that theirs are the labels that stay where two would collide. */
  private marks(): void {
    const { left, top, width, height } = this.chart.bbox;
    const marks = [...(this.plot.marks ?? [])].sort((a, b) => Number(a.kind === "version") - Number(b.kind === "version"));
    const taken: [number, number][] = [];
    this.ctx.textAlign = "left";
    this.ctx.textBaseline = "bottom";
    for (const mark of marks) {
      const quiet = mark.kind === "version";
      const x = Math.round(this.x(mark.at));
      this.ctx.fillStyle = this.ctx.strokeStyle = colour(quiet ? "muted" : mark.kind);
      this.ctx.lineWidth = (quiet ? 1 : 1.5) * this.px;
      this.ctx.setLineDash(quiet ? [2 * this.px, 4 * this.px] : []);
      this.segment(x, top - 2 * this.px, x, top + height);

      const label = shorten(mark.label, Math.min(80, Math.floor(this.chart.width / 6.6)));
      this.ctx.font = font(11 * this.px, quiet ? 400 : 600);
      const length = this.ctx.measureText(label).width;
      const start = Math.max(0, Math.min(Math.max(left, x - length / 2), left + width - length));
      if (taken.some(([from, to]) => start < to && start + length > from)) continue;
      taken.push([start - 8 * this.px, start + length + 8 * this.px]);
      this.ctx.fillText(label, start, top - 5 * this.px);
    }
  }
}

// Ranges, ticks and the wording of numbers.
import type uPlot from "uplot";
import type { Line, Plot, Values } from "./plot";

const grouped = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

export function formatTick(plot: Plot, value: number): string {
  if (plot.y.scale === "ratio") return formatRatio(value);
  const size = Math.abs(value);
  if (size >= 1e9) return `${grouped.format(value / 1e9)}G`;
  if (size >= 1e6) return `${grouped.format(value / 1e6)}M`;
  return grouped.format(value);
}

export function formatValue(plot: Plot, value: number, withUnit = true): string {
  if (plot.y.scale === "ratio") return formatRatio(value);
  const digits = Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3));
  const number = digits.toLocaleString("en-US", { maximumSignificantDigits: 15 });
  return withUnit ? `${number} ${plot.y.unit}`.trim() : number;
}

/** As in a heat map, a percentage gives way to a factor from twice the value. */
function formatRatio(ratio: number): string {
  if (ratio >= 1.995) return `${grouped.format(Number(ratio.toPrecision(ratio < 1000 ? 3 : 6)))}×`;
  const percent = Math.abs(ratio - 1) * 100;
  if (percent < 0.05) return "0%";
  const rough = percent >= 10 && (ratio > 1 || percent < 99);
  return `${ratio > 1 ? "+" : "−"}${grouped.format(Number(percent.toFixed(rough ? 0 : 1)))}%`;
}

/** How many times its own span a linear axis may grow for a stray launch. */
const strayReach = 2;
/** More launches than this share are a group of their own, and stay on the scale. */
const strayShare = 0.03;

/** The y range that holds every value, spread and launch, with a margin. A linear one leaves out strays that would flatten the rest. */
export function valueRange(plot: Plot): [number, number] {
  let all = plot.lines.flatMap((line) => [line.values, line.low ?? [], line.high ?? [], (line.launches ?? []).map((launch) => launch[1])].flat());
  if (plot.y.scale === "linear" && plot.runs) {
    const [low, high] = extent(plot.lines.flatMap(steadyValues));
    const reach = strayReach * Math.max(high - low, Math.abs(high) / 4);
    const isNear = (value: number | null) => value !== null && value >= low - reach && value <= high + reach;
    const strays = new Set(plot.lines.flatMap((line) => (line.launches ?? []).filter((launch) => !isNear(launch[1])).map((launch) => launch[2])));
    if (reach > 0 && strays.size <= Math.max(2, strayShare * plot.runs.length)) all = all.filter(isNear);
  }
  const [min, max] = extent([...all, ...(plot.rules ?? [])]);
  if (min > max) return [1, 10];
  if (plot.y.scale === "linear") {
    const margin = (max - min || Math.abs(max) || 1) * 0.08;
    return [min >= 0 ? Math.max(0, min - margin) : min - margin, max + margin];
  }
  const margin = Math.max((max / min) ** 0.07, 1.02);
  return [min / margin, max * margin];
}

function extent(values: Values): [number, number] {
  return values.reduce<[number, number]>(([min, max], value) => (value === null ? [min, max] : [Math.min(min, value), Math.max(max, value)]), [Infinity, -Infinity]);
}

/** A line's medians. Where one is a single launch, a running median of three takes out its spike. */
function steadyValues(line: Line): Values {
  return line.values.map((value, i) => {
    const [before, after] = [line.values[i - 1] ?? line.values[i + 2], line.values[i + 1]];
    if (value === null || line.low?.[i] != null || before == null || after == null) return value;
    return [before, value, after].sort((a, b) => a - b)[1] ?? value;
  });
}

/** Where a value is drawn: one that is off the scale sits at its edge. */
export function onScale(chart: uPlot, value: number): number {
  const { min, max } = chart.scales.y ?? {};
  return Math.min(Math.max(value, min ?? value), max ?? value);
}

/** At most about `room` round values between min and max. */
export function valueTicks(plot: Plot, min: number, max: number, room: number): number[] {
  if (plot.y.scale === "linear" || max / min < 4) {
    const origin = plot.y.scale === "ratio" ? 1 : 0;
    return evenTicks(min - origin, max - origin, room).map((tick) => tick + origin);
  }
  if (plot.y.scale === "ratio") {
    return firstThatFits(room, [powers(2, [1], min, max), powers(4, [1], min, max), powers(10, [1], min, max)]);
  }
  return firstThatFits(room, [
    powers(10, [1, 1.5, 2, 3, 5, 7], min, max),
    powers(10, [1, 2, 3, 5], min, max),
    powers(10, [1, 2, 5], min, max),
    powers(10, [1, 3], min, max),
    powers(10, [1], min, max),
    powers(100, [1], min, max),
    powers(1e4, [1], min, max),
  ]);
}

function firstThatFits(room: number, choices: number[][]): number[] {
  return choices.find((ticks) => ticks.length <= room) ?? choices.at(-1) ?? [];
}

function evenTicks(min: number, max: number, room: number): number[] {
  const rough = (max - min) / room;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 2.5, 5].find((factor) => factor * decade >= rough) ?? 10);
  const first = Math.ceil(min / step);
  const ticks = Array.from({ length: room + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)) + 0);
  return ticks.filter((tick) => tick <= max);
}

function powers(base: number, factors: number[], min: number, max: number): number[] {
  const ticks = [];
  for (let power = Math.floor(Math.log(min) / Math.log(base)); base ** power <= max; power++) {
    ticks.push(...factors.map((factor) => Number((factor * base ** power).toPrecision(12))));
  }
  return ticks.filter((tick) => tick >= min && tick <= max);
}

/** Cuts out the middle, since names and versions differ at their ends. */
export function shorten(text: string, length: number): string {
  const start = Math.floor(length / 2);
  return text.length > length ? `${text.slice(0, start)}…${text.slice(start + 1 - length)}` : text;
}

const month = new Intl.DateTimeFormat("en-US", { month: "short", timeZone: "UTC" });
const day = 86400;

/** Writes a tick of a time axis whose ticks are `gap` seconds apart. */
export function formatTime(seconds: number, gap: number): string {
  const time = new Date(seconds * 1000);
  if (gap >= 28 * day) return `${month.format(time)} ${time.getUTCFullYear()}`;
  if (gap >= day || seconds % day === 0) return `${time.getUTCDate()} ${month.format(time)}`;
  return time.toISOString().slice(11, gap >= 60 ? 16 : 19);
}

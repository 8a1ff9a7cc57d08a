// Ranges, ticks and the wording of numbers.
import type { Plot } from "./plot";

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

function formatRatio(ratio: number): string {
  const percent = Math.abs(ratio - 1) * 100;
  if (percent < 0.05) return "0%";
  const rough = percent >= 10 && (ratio > 1 || percent < 99);
  return `${ratio > 1 ? "+" : "−"}${grouped.format(Number(percent.toFixed(rough ? 0 : 1)))}%`;
}

/** The y range that holds every value, spread and launch, with a margin. */
export function valueRange(plot: Plot): [number, number] {
  let min = Infinity;
  let max = -Infinity;
  const include = (value: number | null) => {
    if (value === null) return;
    min = Math.min(min, value);
    max = Math.max(max, value);
  };
  for (const line of plot.lines) {
    for (const values of [line.values, line.low, line.high]) values?.forEach(include);
    for (const launch of line.launches ?? []) include(launch[1]);
  }
  plot.rules?.forEach(include);
  if (min > max) return [1, 10];
  if (plot.y.scale === "linear") {
    const margin = (max - min || Math.abs(max) || 1) * 0.08;
    return [min >= 0 ? Math.max(0, min - margin) : min - margin, max + margin];
  }
  const margin = Math.max((max / min) ** 0.07, 1.02);
  return [min / margin, max * margin];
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

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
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

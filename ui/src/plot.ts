// What the server sends for a chart. It mirrors Plot in internal/chart/plot.go.

export type Values = (number | null)[];

export interface Plot {
  title: string;
  x: { title: string; time: boolean; min: number; max: number };
  y: { title: string; unit: string; scale: "log" | "linear" | "ratio" };
  steps: Step[];
  lines: Line[];
  runs?: Run[];
  marks?: Mark[];
  shades?: Shade[];
  notes?: Note[];
  /** Ratios to draw as dashed rules. */
  rules?: number[];
  /** The parameters of the page's address that a zoom sets. */
  zoom?: boolean;
}

/** A place on the x axis where the lines have values. */
interface Step {
  at: number;
  label: string;
  /** What a zoom to this step writes in the address. */
  key?: string;
  /** Stands for a long label on the axis. */
  tick?: string;
}

export interface Line {
  name: string;
  /** Names both a colour and a marker's shape. */
  tone: string;
  values: Values;
  low?: Values;
  high?: Values;
  /** Thin and unmarked, so that many can stand behind a few. */
  faint?: boolean;
  launches?: Launch[];
}

/** A place, a value and an index into runs. */
export type Launch = [at: number, value: number, run: number];

interface Run {
  link: string;
  caption: string;
}

interface Mark {
  at: number;
  label: string;
  kind: "version" | "regression" | "improvement";
}

interface Shade {
  from: number;
  to: number;
  kind: "regression" | "improvement";
  provisional: boolean;
}

/** What the libraries chose differently over a stretch of the x axis. */
export interface Note {
  from: number;
  to: number;
  text: string;
}

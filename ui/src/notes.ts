// The sentences that explain a change stand above the plot, each with a rule at the place where it begins.
import type uPlot from "uplot";
import type { Note, Plot } from "./plot";

export const noteLineHeight = 15;
/** More lines would crowd out the plot. Pointing at a size shows its notes whole. */
const mostLines = 4;
/** About the width of a letter, in pixels. */
const letterWidth = 6.3;

interface NoteLine {
  note: Note;
  text: string;
}

/** Breaks the notes into lines that fit the chart. */
export function noteLines(chart: uPlot, plot: Plot): NoteLine[] {
  const room = Math.max(10, Math.floor(chart.width / letterWidth) - 2);
  const line = new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S{${room}}`, "g");
  const lines = (plot.notes ?? []).flatMap((note) => (note.text.match(line) ?? []).map((text) => ({ note, text })));
  const last = lines[mostLines - 1];
  if (last && lines.length > mostLines) last.text += " …";
  return lines.slice(0, mostLines);
}

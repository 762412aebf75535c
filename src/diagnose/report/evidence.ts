// How a line of evidence is cited.
import type { Evidence } from '../finding.ts';

const WIDTH = 160;
const HEAD = 45;
const ERROR_FIELD = /"err(?:or)?": ?"|\berr(?:or)?="/;

/** The objects of a running cluster are on no line. */
export const placeOf = ({ file, line }: Evidence): string =>
  /^https?:\/\/|^the cluster$/.test(file) ? file : `${file}:${line}`;

/** For one line of a terminal. A structured log has its error last, so what comes between is left out. */
export function excerptOf({ text }: Evidence): string {
  const whole = text.replace(/\s+/g, ' ');
  const at = whole.length > WIDTH ? whole.search(ERROR_FIELD) : -1;
  const shown = at > HEAD + 5 ? `${whole.slice(0, HEAD)} ... ${whole.slice(at)}` : whole;
  return shown.length > WIDTH ? `${shown.slice(0, WIDTH)}...` : shown;
}

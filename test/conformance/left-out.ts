// The specs that are not required of Coracle, because the control fails them. left-out.json has each one's reason.
import fs from 'node:fs';
import { resultOf } from './results.ts';

const FILE = `${import.meta.dirname}/left-out.json`;

export const readLeftOut = () => JSON.parse(fs.readFileSync(FILE, 'utf8'));

/** The failure's first line, without its time. Where a dump or a command comes first, the error that follows is added. */
function reasonOf(failure) {
  const lines = failure.replace(/^\w+ +\d+ [\d:.]+: /, '').split(/\s*\n\s*/);
  const first = lines[0].replace(/:( error running .*)?$/, '');
  if (first === 'Expected') return lines.slice(0, 4).join(' ');
  if (lines.at(-1) === 'occurred') return `${first}: ${lines.at(-2)}`;
  const stderr = lines.indexOf('stderr:');
  return stderr < 0 ? first : `${first}: ${lines[stderr + 1].replace(/-\d+-/g, '-N-')}`;
}

/** Brings the list into line with the control's results. A spec that has none keeps its place. */
export function updateLeftOut(folder, specs) {
  const leftOut = readLeftOut();
  for (const spec of specs) {
    const result = resultOf(folder, spec);
    if (result?.passed) delete leftOut[spec.name];
    else if (result) leftOut[spec.name] = reasonOf(result.failure);
  }
  fs.writeFileSync(FILE, `${JSON.stringify(leftOut, Object.keys(leftOut).sort(), 2)}\n`);
}

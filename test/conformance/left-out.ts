// The specs that are not required of Coracle, because the control fails them. left-out.json has each one's reason.
import fs from 'node:fs';
import { resultOf } from './results.ts';

const FILE = `${import.meta.dirname}/left-out.json`;

export const readLeftOut = () => JSON.parse(fs.readFileSync(FILE, 'utf8'));

export function reasonOf(failure) {
  return failure.split('\n')[0];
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

import { byteLength } from '../go-format.ts';
import type { Check, Format } from './check.ts';
import { tooManyCharacters } from './formats.ts';

export const PROTOCOLS: readonly string[] = ['SCTP', 'TCP', 'UDP'];

/** An IANA service name. */
export const portName: Format = (name) => {
  const problems: string[] = [];
  if (byteLength(name) > 15) problems.push(tooManyCharacters(15));
  if (!/^[-a-z0-9]+$/.test(name))
    problems.push('must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)');
  if (!/[a-z]/.test(name)) problems.push('must contain at least one letter (a-z)');
  if (name.includes('--')) problems.push('must not contain consecutive hyphens');
  if (name.startsWith('-') || name.endsWith('-')) problems.push('must not begin or end with a hyphen');
  return problems;
};

/** A port's number, or its name where the field takes either. */
export function validatePort(port: number | string | undefined, at: Check): void {
  if (typeof port === 'string') at.format(port, portName);
  else at.between(port, 1, 65535);
}

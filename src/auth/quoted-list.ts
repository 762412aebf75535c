import { quote } from '../api/go-format.ts';

/** A list as Go's `%q` prints it. */
export const quotedList = (texts: readonly string[]): string => `[${texts.map(quote).join(' ')}]`;

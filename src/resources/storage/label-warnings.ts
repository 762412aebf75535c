import { oldLabelWarning } from '../pod/warnings.ts';

/** The same advice about an old node label, in the form that does not repeat the label. */
export const briefLabelWarning = (path: string, key: string): string[] =>
  [...oldLabelWarning(path, key)].map((warning) => warning.replace(`: ${key} is `, ': '));

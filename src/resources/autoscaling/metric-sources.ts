/** The members of a metric, of which its type names one. */
export const SOURCES = ['object', 'external', 'pods', 'resource', 'containerResource'] as const;

export type Source = (typeof SOURCES)[number];

export const typeOfSource = (source: Source): string => `${source.charAt(0).toUpperCase()}${source.slice(1)}`;

export const sourceOfType = (type: string): Source | undefined =>
  SOURCES.find((source) => typeOfSource(source) === type);

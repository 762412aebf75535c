/** That of the default Release. It stands apart so that the command can print it without loading the schema. */
export const KUBERNETES_VERSION = 'v1.34.3';

/** The second number of a version such as `v1.2.3`. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

/** `1.2` for `v1.2.3`. */
export const shortVersion = (version: string): string => `1.${minorOf(version)}`;

/** Stable before beta before alpha, higher numbers first, and names of any other form last. */
export function compareVersions(a: string, b: string): number {
  const rank = (version: string): number[] => {
    const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    return major ? [stage === 'alpha' ? 1 : stage ? 2 : 3, Number(major), Number(minor)] : [0, 0, 0];
  };
  const left = rank(a);
  const right = rank(b);
  return right.map((each, index) => each - (left[index] ?? 0)).find(Boolean) ?? Number(a > b) - Number(a < b);
}

/** The releases that a cluster can be, newest first. They stand apart so that the command can print them without loading the schema. */
export const VERSIONS = { '1.34': 'v1.34.3', '1.33': 'v1.33.4', '1.32': 'v1.32.3' } as const;

export type KubernetesVersion = keyof typeof VERSIONS;

export const DEFAULT_VERSION: KubernetesVersion = '1.34';

export const KUBERNETES_VERSION: string = VERSIONS[DEFAULT_VERSION];

/** The release that a user means by `1.33`, `v1.33`, `1.33.1` or `1.33.x`, if it is one of ours. YAML reads the first as a number. */
export function versionNamed(text: unknown): KubernetesVersion | undefined {
  const [, name = ''] =
    /^v?(1\.\d+)(?:\.(?:\d+|x))?$/.exec(['string', 'number'].includes(typeof text) ? String(text) : '') ?? [];
  return name in VERSIONS ? (name as KubernetesVersion) : undefined;
}

export const VERSION_CHOICES = `one of ${Object.keys(VERSIONS).reverse().join(', ')}`;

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

export const wholeNumber = (text: string): number => (/^\d+$/.test(text) ? Number(text) : Number.NaN);
export const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean),
];
export const flagOf = (option: string): string =>
  ({ manifests: '-f', mapServices: '--map-service' })[option] ??
  `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const KUBECONFIG_HELP = "an administrator's (default: KUBECONFIG, or that of `coracle up`)";

import type { Command } from 'commander';

export const wholeNumber = (text: string): number => (/^\d+$/.test(text) ? Number(text) : Number.NaN);
export const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean),
];
export const flagOf = (option: string): string =>
  ({ manifests: '-f', kustomizations: '-k', mapServices: '--map-service' })[option] ??
  `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Which running cluster a command is about. */
export interface TargetFlags {
  kubeconfig?: string;
  name?: string;
}

export const KUBECONFIG_HELP = "an administrator's (default: KUBECONFIG, or that of `coracle up`)";

export const withTargetFlags = (command: Command): Command =>
  command
    .option('--kubeconfig <file>', KUBECONFIG_HELP)
    .option('--name <name>', 'or the name that `coracle up` was given');

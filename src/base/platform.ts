export const IS_WINDOWS = process.platform === 'win32';

/** This machine, as Go spells it. */
export const GOOS: string = IS_WINDOWS ? 'windows' : process.platform;
export const GOARCH: string = process.arch === 'x64' ? 'amd64' : process.arch;

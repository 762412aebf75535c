// envtest asks for help only to see which flags are listed, so each script answers that without starting Node. It runs
// kubectl from the same folder when a test asks for it.
import { shellWord } from '../output.ts';

/** The name and text of each. */
export type Scripts = (readonly [string, string])[];

const MARK = 'Written by `coracle envtest`.';
const HEADS = { sh: `#!/bin/sh\n# ${MARK}`, cmd: `@echo off\r\nrem ${MARK}`, js: `// ${MARK}` };

export const isOurScript = (text: string): boolean => Object.values(HEADS).some((head) => text.startsWith(head));

const helpOf = (name: string): string[] => [
  `Coracle's stand-in for ${name}: see docs/operators.md in the coracle package.`,
  ...(name === 'etcd' ? ['  --unsafe-no-fsync'] : []),
];

const KUBECTL = `${HEADS.sh}
IFS=:
for folder in $PATH; do
  if [ -x "$folder/kubectl" ] && ! [ "$folder/kubectl" -ef "$0" ]; then exec "$folder/kubectl" "$@"; fi
done
echo 'coracle: kubectl is not on the PATH' >&2
exit 127
`;

export function shellScripts(
  names: string[],
  command: string,
  controllers: string | undefined,
  release: string,
): Scripts {
  const preset = controllers
    ? `[ -n "\${CORACLE_CONTROLLERS+set}" ] || export CORACLE_CONTROLLERS=${shellWord(controllers)}\n`
    : '';
  const script = (name: string): string => `${HEADS.sh}
case "$1" in -h | --help) ${helpOf(name)
    .map((line) => `echo "${line}";`)
    .join(' ')} exit 0 ;; esac
${preset}export CORACLE_KUBERNETES_VERSION=${release}
exec ${shellWord(process.execPath)} ${shellWord(command)} stand-in ${name} "$@"
`;
  return [...names.map((name) => [name, script(name)] as const), ['kubectl', KUBECTL]];
}

/** cmd.exe reads a script in the console's code page, so whatever may not be ASCII is in a JavaScript file beside it. */
export function windowsScripts(
  names: string[],
  command: string,
  controllers: string | undefined,
  release: string,
): Scripts {
  const node = /^[ -~]+$/.test(process.execPath) ? `"${process.execPath.replaceAll('%', '%%')}"` : 'node';
  const batch = (...lines: string[]): string => [HEADS.cmd, ...lines, ''].join('\r\n');
  const script = (name: string): string =>
    batch(
      'if "%~1"=="--help" goto help',
      'if "%~1"=="-h" goto help',
      `${node} "%~dp0stand-in.cjs" ${name} %*`,
      'exit /b %errorlevel%',
      ':help',
      ...helpOf(name).map((line) => `echo ${line}`),
    );
  const launcher = [
    HEADS.js,
    ...(controllers ? [`process.env.CORACLE_CONTROLLERS ??= ${JSON.stringify(controllers)};`] : []),
    `process.env.CORACLE_KUBERNETES_VERSION = ${JSON.stringify(release)};`,
    `process.argv.splice(1, 1, ${JSON.stringify(command)}, 'stand-in');`,
    'require(process.argv[1]);\n',
  ];
  return [
    ...names.map((name) => [`${name}.cmd`, script(name)] as const),
    ['stand-in.cjs', launcher.join('\n')],
    ['kubectl.cmd', batch('kubectl.exe %*')],
  ];
}

import { type Command, Option } from 'commander';
import { SEVERITIES, type Severity } from '../diagnose/finding.ts';
import { execKubeconfig } from './inside-exec.ts';
import { complain, say, sayJson } from './output.ts';
import { writePage } from './pages.ts';
import { hasPipedInput } from './piped-input.ts';
import { showProgress } from './progress.ts';

interface Flags {
  kubeconfig?: string;
  html?: string;
  json?: boolean;
  failOn?: Severity;
}

/** With nothing named and nothing piped in, it is about the cluster that other commands would be about. */
async function impliedKubeconfig(): Promise<string | undefined> {
  const isGiven = process.env.KUBECONFIG || execKubeconfig();
  if (!process.stdin.isTTY && (!isGiven || (await hasPipedInput()))) return undefined;
  const { kubeconfigOf } = await import('./kube-access.ts');
  const file = await kubeconfigOf({}).catch(() => {
    throw new Error('name files or folders, pipe a log in, or give --kubeconfig');
  });
  complain(`reading the cluster of ${file}`);
  return file;
}

async function run(paths: string[], { html, json, failOn, ...flags }: Flags): Promise<void> {
  const kubeconfig = flags.kubeconfig ?? (paths.length === 0 ? await impliedKubeconfig() : undefined);
  const [{ Inputs }, { readSources }, { diagnose }, { jsonReport, textReport }] = await Promise.all([
    import('../diagnose/inputs.ts'),
    import('../diagnose/input/sources.ts'),
    import('../diagnose/index.ts'),
    import('../diagnose/report/plain.ts'),
  ]);
  const inputs = new Inputs();
  const progress = showProgress();
  async function* counted(name: string, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      progress.show(`read ${Math.round(bytes / 1e6)} MB of ${name}`);
      yield chunk;
    }
  }
  await readSources(paths.length === 0 && !kubeconfig ? ['-'] : paths, {
    read: (name, head, chunks) => inputs.read(name, head, counted(name, chunks)),
    skip: (name, why) => inputs.skip(name, why),
  }).finally(progress.end);
  if (kubeconfig)
    await (await import('../diagnose/live/index.ts')).readCluster(
      (await import('./kube-access.ts')).accessFrom(kubeconfig),
      inputs,
    );
  const diagnosis = diagnose(inputs);
  if (json || diagnosis.files === 0) for (const note of diagnosis.notes) complain(note);
  if (diagnosis.files === 0) throw new Error('nothing could be read');

  if (json) sayJson(jsonReport(diagnosis));
  else say(...textReport(diagnosis));
  if (html) {
    const { htmlReport, beginsReport } = await import('../diagnose/report/page.ts');
    await writePage(html, htmlReport(diagnosis), 'a diagnosis', beginsReport);
  }
  if (failOn && diagnosis.findings.some(({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn)))
    process.exitCode = 1;
}

export function defineDiagnose(program: Command): void {
  program
    .command('diagnose')
    .description('say what is wrong, from any running cluster or its logs and dumps')
    .argument('[path...]', 'files, folders or archives, or - for standard input')
    .option('--kubeconfig <file>', 'also read this running cluster (default: KUBECONFIG, if there is no other input)')
    .option('--html <file>', 'write a page with a timeline')
    .option('--json', 'print JSON')
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 if a finding is at least this grave').choices(SEVERITIES),
    )
    .action(run);
}

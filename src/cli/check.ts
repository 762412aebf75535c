import { type Command, Option } from 'commander';
import { SEVERITIES } from '../diagnose/finding.ts';
import type { CheckFlags } from './check-run.ts';
import { withClusterFlags } from './cluster-flags.ts';
import { commaList, repeated, wholeNumber } from './flags.ts';

/** 1 is for findings. */
const CANNOT_CHECK = 2;

export function defineCheck(program: Command): void {
  withClusterFlags(
    program
      .command('check')
      .description("find an operator's bugs, by running it through your steps while things go wrong")
      .usage('[options] --step <file> [-- <command...>]')
      .argument(
        '[command...]',
        'the operator, which finds its cluster in KUBECONFIG (default: the pod whose image `images` names)',
      )
      .option('--step <manifest>', 'a file or folder to apply in turn, and to delete at the end (repeatable)', repeated)
      .option('--service-account <namespace/name>', 'run the command under this account and its roles')
      .option('--budget <duration>', 'how long it may take (default: 5m)')
      .option('--patience <duration>', 'how long the operator gets to put things right (default: 12s)')
      .option('--parallel <count>', 'how many copies of the operator may run at once', wholeNumber)
      .option(
        '--plans <list>',
        'which of kill, lost-reply, error, conflict, down, lag, stale and edit to try',
        commaList,
      )
      .option('--replay <plan>', 'run only this plan')
      .option('--keep', "leave the first finding's cluster and operator up, until Ctrl-C")
      .option('--json', 'print JSON')
      .option('--html <file>', 'write a page with the clean run beside each failing one')
      .option('--artifacts <folder>', "keep the history, the logs and a dump of the first finding's cluster there")
      .addOption(
        new Option('--fail-on <severity>', 'also report what diagnose finds after the last step').choices(SEVERITIES),
      ),
  )
    .exitOverride(({ exitCode }) => process.exit(exitCode && CANNOT_CHECK))
    .action(async (command: string[], flags: CheckFlags) => {
      process.exitCode = await (await import('./check-run.ts')).check(command, flags, CANNOT_CHECK);
    });
}

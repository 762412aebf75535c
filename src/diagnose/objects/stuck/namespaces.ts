import type { Finding } from '../../finding.ts';
import { timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { CLEANING_MS, WAITING_MS } from './finalizers.ts';

/** `contents` has a stuck object's finding for each namespace, and `apis` what is wrong with each aggregated API. */
export function checkNamespaces(
  verdict: Verdict,
  contents: Map<string | undefined, Finding>,
  apis: Map<string, Finding>,
): void {
  const { inventory } = verdict;
  for (const item of inventory.all('v1', 'Namespace')) {
    const { metadata, spec, status } = item.object;
    if ((!metadata.deletionTimestamp && status.phase !== 'Terminating') || verdict.troubleOf(item)) continue;
    const since = timeOf(metadata.deletionTimestamp);
    const said = (type: RegExp): string | undefined =>
      status.conditions?.find((each) => each.status === 'True' && type.test(each.type))?.message;
    const report = (cause: Finding | undefined, message: string, advice: string, field?: string): unknown =>
      verdict.reportUnder(cause, item, {
        kind: 'deletion-stuck',
        says: `is stuck in Terminating: ${message}`,
        message,
        advice,
        field,
        since,
      });
    const discovery = said(/DiscoveryFailure|ParsingFailure/);
    const finalizers = said(/FinalizersRemaining/);
    const foreign = spec.finalizers?.find((each) => each !== 'kubernetes');
    const content = contents.get(metadata.name);
    const lasted = inventory.times.lasted(item, since, CLEANING_MS);
    if (discovery) {
      const api = [...apis].find(([version]) => discovery.includes(version))?.[1];
      report(api, discovery, 'Repair or delete the APIService of that group: kubectl get apiservices shows it.');
    } else if (content) report(content, finalizers ?? 'objects remain', '');
    else if (finalizers && lasted !== 'no' && (lasted === 'yes' || !/: kubernetes\.io\/[^,]*$/.test(finalizers)))
      report(
        undefined,
        finalizers,
        'Run the controller that removes those finalizers, or take them off the objects that remain.',
      );
    else if (foreign && !spec.finalizers?.includes('kubernetes') && (lasted !== 'no' || inventory.isSimulated()))
      report(
        undefined,
        `it waits for the finalizer ${foreign}`,
        'Run its controller, or remove it through the finalize subresource.',
        'spec.finalizers',
      );
    else if (inventory.times.lasted(item, since, WAITING_MS) === 'yes')
      report(
        undefined,
        said(/Content/) ?? 'no reason is given',
        'Find the objects that remain in it, and why they do.',
      );
  }
}

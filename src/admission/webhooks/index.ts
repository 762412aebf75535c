import type { MutatingWebhookConfiguration } from '../../api/generated/admissionregistration-v1.ts';
import { clone, deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { AdmissionRequest, AdmissionStep } from '../../registry/admission.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { callWebhook, invocationOf, type Webhook, type WebhookParts } from './call.ts';
import { applyWebhookPatch, endRun, type Run } from './patch.ts';

export type { WebhookParts };

function configured(collection: string) {
  const cache = new StoreCache<MutatingWebhookConfiguration>(collection);
  return {
    // Webhooks never see their own configuration, so that a broken one can always be removed.
    handles: (({ resource }) =>
      !cache.isKnownEmpty && resource.group !== 'admissionregistration.k8s.io') as AdmissionStep['handles'],
    webhooks: async ({ registry }: AdmissionRequest): Promise<Webhook[]> =>
      (await cache.start(registry.store)).list().flatMap(({ webhooks = [] }) => webhooks),
  };
}

/** What the first round of mutation leaves for the second. */
interface Rounds {
  /** Those that asked to be called again if the object changes after them, and for which it has not yet. */
  watching: Webhook[];
  due: Set<Webhook>;
  /** The object as the first round of webhooks left it. */
  left?: { object: unknown };
}

const roundsOf = perObject((_: AdmissionRequest): Rounds => ({ watching: [], due: new Set() }));

export function mutatingWebhooks(parts: WebhookParts): AdmissionStep {
  const { handles, webhooks } = configured('mutatingwebhookconfigurations');
  return {
    name: 'MutatingAdmissionWebhook',
    handles,
    async mutate(request) {
      const rounds = roundsOf(request);
      const noteChange = (): void => {
        for (const webhook of rounds.watching.splice(0)) rounds.due.add(webhook);
      };
      const { left } = rounds;
      if (left && !deepEqual(left.object, request.object)) noteChange();
      let run: Run | undefined;
      for (const webhook of await webhooks(request)) {
        let invocation = await invocationOf(webhook, request, true);
        // Upstream tries its conditions again, which can fail, even if it is not to be called.
        if (left && !rounds.due.has(webhook)) continue;
        if (invocation && run && run.matched !== invocation.matched) {
          await endRun(request, run);
          run = undefined;
          invocation = await invocationOf(webhook, request, true);
        }
        if (!invocation) continue;
        run ??= { matched: invocation.matched, earlier: request.object };
        const patch = (await callWebhook(parts, invocation, request, true))?.patch;
        if (patch && (await applyWebhookPatch(request, invocation, patch))) {
          noteChange();
          request.mutateAgain = true;
        }
        if (webhook.reinvocationPolicy === 'IfNeeded') rounds.watching.push(webhook);
      }
      if (run) await endRun(request, run);
      if (request.mutateAgain && !left) rounds.left = { object: clone(request.object) };
    },
  };
}

export function validatingWebhooks(parts: WebhookParts): AdmissionStep {
  const { handles, webhooks } = configured('validatingwebhookconfigurations');
  return {
    name: 'ValidatingAdmissionWebhook',
    handles,
    async validate(request) {
      const invocations = await Promise.all(
        (await webhooks(request)).map((webhook) => invocationOf(webhook, request, false)),
      );
      const outcomes = await Promise.allSettled(
        invocations.map((invocation) => invocation && callWebhook(parts, invocation, request, false)),
      );
      const refused = outcomes.find((outcome) => outcome.status === 'rejected');
      if (refused) throw refused.reason;
    },
  };
}

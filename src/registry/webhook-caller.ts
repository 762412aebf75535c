import type { WebhookClientConfig } from '../api/generated/admissionregistration-v1.ts';

/** Calls admission and conversion webhooks. */
export interface WebhookCaller {
  /** Resolves to the JSON of a successful answer. Otherwise it throws an Error in the words of upstream's client. */
  post(config: WebhookClientConfig, review: object, timeoutSeconds: number): Promise<unknown>;
}

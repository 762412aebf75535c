import path from 'node:path';
import { urlToHttpOptions } from 'node:url';
import type { AdmissionReview } from '../../api/generated/admission-v1.ts';
import type { WebhookClientConfig } from '../../api/generated/admissionregistration-v1.ts';
import { quote } from '../../api/go-format.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { isObject, stringify } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { parseJson } from '../../codec/json.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
import { readText, sendRequest } from '../../streams/http-request.ts';
import { type Dialer, trusting } from './dialer.ts';

/** An answer may be this much larger than twice its request, which leaves room for any patch or conversion. */
const ANSWER_ALLOWANCE_BYTES = 16 * 1024 * 1024;

const BY_STATUS: Record<number, string> = {
  400: 'the server rejected our request for an unknown reason',
  401: 'the server has asked for the client to provide credentials',
  404: 'the server could not find the requested resource',
  405: 'the server does not allow this method on the requested resource',
  429: 'the server has received too many requests and has asked us to try again later',
  503: 'the server is currently unable to handle the request',
  504: 'the server was unable to return a response in the time allotted, but may still be processing the request',
};

function urlOf({ url, service }: WebhookClientConfig, timeoutSeconds: number): string {
  const [, origin, route = ''] = service
    ? ['', `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}`, service.path]
    : (/^([^/]*\/\/[^/]*)(.*)$/s.exec(url ?? '') ?? []);
  return `${origin}${path.posix.join('/', route)}?timeout=${timeoutSeconds}s`;
}

function refusal(status: number, type: string, text: string): string {
  const shown = !type || type.startsWith('text/') ? text.slice(0, 2048).trim() : 'unknown';
  if (status === 403) return shown;
  if (status < 500)
    return (
      BY_STATUS[status] ?? `the server responded with the status code ${status} but did not return more information`
    );
  return BY_STATUS[status] ?? `an error on the server (${quote(shown)}) has prevented the request from succeeding`;
}

const isAdmission = (review: object): review is AdmissionReview =>
  'kind' in review && review.kind === 'AdmissionReview';

const consentTo = ({ apiVersion, kind, request }: AdmissionReview): object => ({
  apiVersion,
  kind,
  response: { uid: request?.uid, allowed: true, auditAnnotations: { 'not-called': 'allowWebhooks' } },
});

/** The admission webhooks of the `allowed` Services, each `namespace/name`, are answered here. */
export function webhookCaller(dialer: Dialer, stopping: AbortSignal, allowed: readonly string[] = []): WebhookCaller {
  return {
    async post(config, review, timeoutSeconds) {
      const service = `${config.service?.namespace}/${config.service?.name}`;
      if (config.service && isAdmission(review) && allowed.includes(service)) return consentTo(review);
      const advice = isAdmission(review)
        ? `, or skip its webhooks with --allow-webhooks ${service} or the allowWebhooks option`
        : '';
      const url = urlOf(config, timeoutSeconds);
      const headers = {
        'content-type': 'application/json',
        accept: 'application/json, */*',
        'user-agent': 'kube-apiserver-admission',
      };
      const body = Buffer.from(stringify(review));
      let deadline: AbortSignal | undefined;
      const send = async (): Promise<{ status: number; type: string; text: string }> => {
        stopping.throwIfAborted();
        const address = new URL(url);
        const backend = config.service && (await dialer.resolve(config.service, advice));
        deadline = AbortSignal.timeout(timeoutSeconds * 1000);
        const response = await sendRequest({
          ...urlToHttpOptions(address),
          ...(backend?.host && { ...backend, hostname: backend.host }),
          ...trusting(config.caBundle),
          method: 'POST',
          headers: backend ? { ...headers, host: address.host } : headers,
          body,
          agent: dialer.agent(),
          signal: deadline,
          mayRepeat: () => !stopping.aborted,
        });
        const text = await readText(response, ANSWER_ALLOWANCE_BYTES + 2 * body.length);
        return { status: response.statusCode ?? 0, type: response.headers['content-type'] ?? '', text };
      };
      const { status, type, text } = await send().catch((cause) => {
        const problem = deadline?.aborted ? 'context deadline exceeded' : networkProblem(cause);
        throw new Error(`Post ${quote(url)}: ${problem}`, { cause });
      });
      if (status < 200 || status > 206) throw new Error(refusal(status, type, text));
      try {
        const { value } = parseJson(text);
        return isObject(value) ? value : {};
      } catch (error) {
        throw new Error(`couldn't get version/kind; json parse error: ${messageOf(error)}`);
      }
    },
  };
}

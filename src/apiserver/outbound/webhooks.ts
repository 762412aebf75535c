import { once } from 'node:events';
import type { ClientRequest, IncomingMessage } from 'node:http';
import https from 'node:https';
import path from 'node:path';
import type { WebhookClientConfig } from '../../api/generated/admissionregistration-v1.ts';
import { quote } from '../../api/go-format.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { isObject, stringify } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { parseJson } from '../../codec/json.ts';
import type { WebhookCaller } from '../../registry/webhook-caller.ts';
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

export async function readAll(response: IncomingMessage, limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > limit) throw new Error(`the answer is larger than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function exchange(
  url: string,
  options: https.RequestOptions,
  body: Buffer,
): Promise<{ status: number; type: string; text: string }> {
  const request: ClientRequest = https.request(url, options).end(body);
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    // From here on, a failure reaches us through the response.
    request.on('error', () => {});
    const text = await readAll(response, ANSWER_ALLOWANCE_BYTES + 2 * body.length);
    return { status: response.statusCode ?? 0, type: response.headers['content-type'] ?? '', text };
  } catch (error) {
    // The server may have closed an idle connection just as we took it up.
    const stale =
      request.reusedSocket && (error as NodeJS.ErrnoException).code === 'ECONNRESET' && !options.signal?.aborted;
    if (stale) return exchange(url, options, body);
    throw options.signal?.aborted ? new Error('context deadline exceeded') : error;
  }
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

export function webhookCaller(dialer: Dialer, stopping: AbortSignal): WebhookCaller {
  return {
    async post(config, review, timeoutSeconds) {
      const url = urlOf(config, timeoutSeconds);
      const headers = {
        'content-type': 'application/json',
        accept: 'application/json, */*',
        'user-agent': 'kube-apiserver-admission',
      };
      const send = async (): ReturnType<typeof exchange> => {
        stopping.throwIfAborted();
        const { host: hostname, ...rest } = config.service ? await dialer.resolve(config.service) : { host: undefined };
        const target = hostname ? { hostname, ...rest, headers: { ...headers, host: new URL(url).host } } : { headers };
        const options = {
          method: 'POST',
          agent: dialer.agent(),
          signal: AbortSignal.timeout(timeoutSeconds * 1000),
          ...trusting(config.caBundle),
        };
        return exchange(url, { ...options, ...target }, Buffer.from(stringify(review)));
      };
      const { status, type, text } = await send().catch((cause) => {
        throw new Error(`Post ${quote(url)}: ${networkProblem(cause)}`, { cause });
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

import type { ServiceReference, WebhookClientConfig } from '../api/generated/apiextensions-v1.ts';
import { parseUrl, unescapeUrl } from '../api/url.ts';
import type { Check } from '../api/validation/check.ts';
import { dnsSubdomain } from '../api/validation/formats.ts';

const FORM = '; desired format: https://host[/path]';

function validateUrl(text: string, at: Check): void {
  const url = parseUrl(text);
  if (typeof url === 'string') {
    at.required(`url must be a valid URL: ${url}${FORM}`);
    return;
  }
  if (url.scheme !== 'https') at.invalid(url.scheme, `'https' is the only allowed URL scheme${FORM}`);
  if (!url.host) at.invalid('', `host must be specified${FORM}`);
  if (url.user !== undefined) at.invalid(url.user, 'user information is not permitted in the URL');
  if (url.fragment) at.invalid(unescapeUrl(url.fragment), 'fragments are not permitted in the URL');
  if (url.query) at.invalid(url.query, 'query parameters are not permitted in the URL');
}

function validateService({ name, namespace, port = 0, path }: ServiceReference, at: Check): void {
  // Upstream reports each of these two at the path of the other.
  if (!namespace) at.field('name').required();
  if (!name) at.field('namespace').required();
  if (port < 1 || port > 65_535)
    at.field('port').invalid(port, 'port is not valid: must be between 1 and 65535, inclusive');
  if (!path || path === '/') return;
  const refuse = (detail: string): void => at.field('path').invalid(path, detail);
  if (path === '//') {
    refuse('segment[0] may not be empty');
    return;
  }
  if (!path.startsWith('/')) refuse("must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, '').split('/').entries()) {
    if (!segment) refuse(`segment[${index}] may not be empty`);
    else for (const problem of dnsSubdomain(segment)) refuse(`segment[${index}]: ${problem}`);
  }
}

/** For admission and conversion webhooks alike. `at` is the position of `clientConfig`. */
export function validateWebhookClientConfig({ url, service }: WebhookClientConfig, at: Check): void {
  if ((url === undefined) === (service === undefined)) at.required('exactly one of url or service is required');
  else if (service) validateService(service, at.field('service'));
  else validateUrl(url ?? '', at.field('url'));
}

export function defaultWebhookClientConfig({ service }: WebhookClientConfig): void {
  if (service) service.port ??= 443;
}

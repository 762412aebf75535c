import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { type Int64, parseInt64 } from '../api/int64.ts';
import { badRequest } from '../api/status.ts';
import type { ListQuery, WatchQuery, WriteQuery } from '../registry/options.ts';

/** A URL's parameters, read as upstream reads them. */
export class Query {
  readonly #parameters: URLSearchParams | undefined;

  constructor(search: string) {
    this.#parameters = search ? new URLSearchParams(search) : undefined;
  }

  text(name: string): string | undefined {
    return this.#parameters?.get(name) ?? undefined;
  }

  all(name: string): string[] | undefined {
    return this.#parameters?.has(name) ? this.#parameters.getAll(name) : undefined;
  }

  /** Anything but `0` and `false` is true, even nothing. */
  boolean(name: string): boolean | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : text !== '0' && text.toLowerCase() !== 'false';
  }

  int64(name: string): Int64 | undefined {
    const text = this.text(name);
    const value = parseInt64(text);
    if (text === undefined || value !== undefined) return value;
    const why = /^[-+]?\d+$/.test(text) ? 'value out of range' : 'invalid syntax';
    throw badRequest(`strconv.ParseInt: parsing ${quote(text)}: ${why}`);
  }

  /** For a count or a time, whose last digits do not matter once it is that large. */
  integer(name: string): number | undefined {
    const value = this.int64(name);
    return value === undefined ? undefined : Number(value);
  }

  forWrite(): WriteQuery {
    const fieldManager = this.text('fieldManager');
    const fieldValidation = this.text('fieldValidation');
    return { dryRun: this.all('dryRun'), fieldManager, fieldValidation, force: this.boolean('force') };
  }

  forList(): ListQuery & WatchQuery & { timeoutSeconds?: number } {
    return {
      labelSelector: this.text('labelSelector'),
      fieldSelector: this.text('fieldSelector'),
      resourceVersion: this.text('resourceVersion'),
      resourceVersionMatch: this.text('resourceVersionMatch'),
      limit: this.integer('limit'),
      continue: this.text('continue'),
      timeoutSeconds: this.integer('timeoutSeconds'),
      sendInitialEvents: this.boolean('sendInitialEvents'),
      allowWatchBookmarks: this.boolean('allowWatchBookmarks'),
    };
  }

  forDelete(): DeleteOptions {
    const uid = this.text('uid');
    const resourceVersion = this.text('resourceVersion');
    return {
      gracePeriodSeconds: this.int64('gracePeriodSeconds'),
      preconditions: (uid ?? resourceVersion) === undefined ? undefined : { uid, resourceVersion },
      orphanDependents: this.boolean('orphanDependents'),
      propagationPolicy: this.text('propagationPolicy'),
      dryRun: this.all('dryRun'),
    };
  }
}

import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import { badRequest } from '../api/status.ts';
import type { ListQuery } from '../registry/list.ts';
import type { WriteQuery } from '../registry/options.ts';
import type { WatchQuery } from '../registry/watch.ts';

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

  integer(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (!/^[-+]?\d+$/.test(text)) throw badRequest(`strconv.ParseInt: parsing ${quote(text)}: invalid syntax`);
    if (Math.abs(Number(text)) > 2 ** 63)
      throw badRequest(`strconv.ParseInt: parsing ${quote(text)}: value out of range`);
    return Number(text);
  }

  forWrite(): WriteQuery {
    const [fieldManager, fieldValidation] = [this.text('fieldManager'), this.text('fieldValidation')];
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
      gracePeriodSeconds: this.integer('gracePeriodSeconds'),
      preconditions: (uid ?? resourceVersion) === undefined ? undefined : { uid, resourceVersion },
      orphanDependents: this.boolean('orphanDependents'),
      propagationPolicy: this.text('propagationPolicy'),
      dryRun: this.all('dryRun'),
    };
  }
}

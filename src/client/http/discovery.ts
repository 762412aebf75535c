import type { APIGroupList, APIResourceList } from '../../api/generated/meta-v1.ts';
import { quote } from '../../api/go-format.ts';
import { hasReason, StatusError } from '../../api/status.ts';
import type { ServedResource } from '../client.ts';
import type { Transport } from './transport.ts';

export const prefixOf = (apiVersion: string): string => `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;

/** What a server serves. A kind that is not known is asked for again, since CRDs come and go. */
export class Discovery {
  readonly #transport: Transport;
  readonly #versions = new Map<string, Promise<ServedResource[]>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async find(apiVersion: string, kind: string): Promise<ServedResource> {
    const among = (all?: ServedResource[]): ServedResource | undefined => all?.find((each) => each.kind === kind);
    const known = await this.#versions.get(apiVersion)?.catch(() => undefined);
    const served = among(known) ?? among(await this.#fetch(apiVersion));
    if (served) return served;
    throw new StatusError(404, 'NotFound', `no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`);
  }

  /** Each resource that can be watched, once, in the first version that has it. A group that is down is left out. */
  async all(onUnavailable?: (apiVersion: string) => void): Promise<ServedResource[]> {
    const { groups } = await this.#transport.call<APIGroupList>({ method: 'GET', path: '/apis' });
    const versionsByGroup = [
      ['v1'],
      ...(groups ?? []).map(({ versions }) => (versions ?? []).map((v) => v.groupVersion)),
    ];
    const unlessDown =
      (apiVersion: string) =>
      (error: unknown): ServedResource[] => {
        if (!(error instanceof StatusError && error.code === 503)) throw error;
        onUnavailable?.(apiVersion);
        return [];
      };
    const found = versionsByGroup.map(async (versions) => {
      const all = (
        await Promise.all(versions.map((version) => this.#fetch(version).catch(unlessDown(version))))
      ).flat();
      return all.filter((each) => all.find(({ plural }) => plural === each.plural) === each);
    });
    return (await Promise.all(found)).flat().filter(({ verbs }) => verbs.includes('watch'));
  }

  #fetch(apiVersion: string): Promise<ServedResource[]> {
    const fetched = this.#transport.call<APIResourceList>({ method: 'GET', path: prefixOf(apiVersion) }).then(
      ({ resources }) =>
        (resources ?? [])
          .filter(({ name }) => !name.includes('/'))
          .map(({ kind, name, namespaced, verbs }) => ({
            apiVersion,
            kind,
            plural: name,
            namespaced,
            verbs: verbs ?? [],
          })),
      (error) => (hasReason(error, 'NotFound') ? [] : Promise.reject(error)),
    );
    this.#versions.set(apiVersion, fetched);
    return fetched;
  }
}

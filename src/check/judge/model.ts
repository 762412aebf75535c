// What differs between runs in which nothing went wrong, and so says nothing.
import { type KubeObject, keyOf } from '../../api/object.ts';
import { type FieldChange, fieldDiff } from '../../base/field-diff.ts';
import { groupBy } from '../../base/group-by.ts';
import { type JsonObject, stringify } from '../../base/json.ts';
import type { Difference } from '../result.ts';
import type { Place, Run, State } from '../state.ts';
import { type Aliases, canonical } from './canonical.ts';

const placeName = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;

/** What two names share, as far as its last separator. */
function sharedPrefix(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length).replace(/[^-./ ]*$/, '');
}

/** A list's item is masked with all that is in it, whatever its key. */
const isBelow = (path: string, mask: string): boolean =>
  path.startsWith(mask) && /^($|[.[])/.test(path.slice(mask.length));

export class Model {
  readonly #base: ReadonlyMap<Place, KubeObject>;
  /** The names that every run has. */
  readonly #stable = new Set<string>();
  /** The starts of the names that an operator makes up. */
  readonly #prefixes = new Set<string>();
  /** By key, the fields that vary. The empty path says that the number of such objects does. */
  readonly #masks = new Map<string, Set<string>>();

  constructor(base: ReadonlyMap<Place, KubeObject>) {
    this.#base = base;
  }

  /** One that can learn more without teaching this one. */
  copy(): Model {
    const copy = new Model(this.#base);
    for (const name of this.#stable) copy.#stable.add(name);
    for (const prefix of this.#prefixes) copy.#prefixes.add(prefix);
    for (const [key, paths] of this.#masks) copy.#masks.set(key, new Set(paths));
    return copy;
  }

  /** The same for an object and for its counterpart in another run. */
  keyOf(object: KubeObject): string {
    const { name, generateName } = object.metadata;
    const isGenerated =
      generateName !== undefined &&
      (name ?? '').startsWith(generateName.slice(0, 58)) &&
      /[a-z\d]{5}$/.test(name ?? '');
    const full = placeName(object);
    if (this.#stable.has(full) && !isGenerated) return full;
    const [prefix] = [...this.#prefixes].filter((each) => full.startsWith(each)).sort((a, b) => b.length - a.length);
    if (prefix !== undefined) return `${prefix}*`;
    return isGenerated ? `${object.kind} ${keyOf({ ...object.metadata, name: generateName })}*` : full;
  }

  /** `runs` have had the same phases, and no fault. */
  learn(runs: readonly Pick<Run, 'phases'>[]): void {
    const namesIn = ({ phases }: Pick<Run, 'phases'>): Set<string> =>
      new Set(
        phases.flatMap(({ state }) =>
          [...(state?.written.values() ?? []), ...(state?.touched.values() ?? [])].flatMap((each) =>
            each ? placeName(each) : [],
          ),
        ),
      );
    const all = runs.map(namesIn);
    for (const name of all[0] ?? []) if (all.every((names) => names.has(name))) this.#stable.add(name);
    const unique = all.map((names) =>
      [...names].filter((name) => all.every((others) => others === names || !others.has(name))),
    );
    for (const [index, names] of unique.entries()) {
      const others = unique.flatMap((each, at) => (at === index ? [] : each));
      for (const name of names) {
        const [longest = ''] = others.map((other) => sharedPrefix(name, other)).sort((a, b) => b.length - a.length);
        if (longest.includes(' ')) this.#prefixes.add(longest);
      }
    }
    const [first, ...rest] = runs;
    for (const [index, { state }] of first?.phases.entries() ?? []) {
      for (const other of rest.flatMap(({ phases }) => phases[index]?.state ?? [])) {
        for (const { object, fields } of state ? this.differences(state, other) : []) {
          const paths = fields?.map(({ path }) => path) ?? [''];
          this.#masks.set(object, new Set([...(this.#masks.get(object) ?? []), ...paths]));
        }
      }
    }
  }

  isMasked(key: string, path: string): boolean {
    return [...(this.#masks.get(key) ?? [])].some((mask) => (mask === '' ? path === '' : isBelow(path, mask)));
  }

  #objectsIn({ touched }: State, others: Iterable<Place>): KubeObject[] {
    const untouched = [...others].flatMap((place) => (touched.has(place) ? [] : (this.#base.get(place) ?? [])));
    return [...touched.values(), ...untouched].filter((each) => each !== undefined);
  }

  /** By key, the objects of `state` that were written in it or in one of `others`. */
  view(state: State, ...others: State[]): Map<string, JsonObject[]> {
    const written = new Map([state, ...others].flatMap((each) => [...each.written]));
    const keys = new Set([...written.values()].map((object) => this.keyOf(object)));
    const reported = new Set(
      [state, ...others].flatMap((each) =>
        [...each.reported].map((place) => this.keyOf(written.get(place) as KubeObject)),
      ),
    );
    const objects = this.#objectsIn(state, written.keys());
    const byUid = new Map([...this.#base.values(), ...objects].map((object) => [object.metadata.uid, object]));
    const madeUp = new Map<string | undefined, string>();
    for (const object of [...objects, ...state.written.values()]) {
      const key = this.keyOf(object);
      if (key.endsWith('*')) madeUp.set(object.metadata.name, key.replace(/.*[ /]/, ''));
    }
    const aliases: Aliases = {
      uid: (uid) => (byUid.has(uid) ? `<uid of ${this.keyOf(byUid.get(uid) as KubeObject)}>` : '<another uid>'),
      name: (word) => madeUp.get(word),
    };
    const groups = groupBy(
      objects.filter((object) => keys.has(this.keyOf(object))),
      (object) => this.keyOf(object),
    );
    return new Map(
      [...groups].map(([key, alike]) => [key, alike.map((object) => canonical(object, reported.has(key), aliases))]),
    );
  }

  #fields(key: string, expected: JsonObject, found: JsonObject): FieldChange[] {
    return [...fieldDiff(expected, found, true)].filter(({ path }) => !this.isMasked(key, path));
  }

  /** Objects of one key are paired with those that they equal, and the rest in order. */
  #difference(object: string, expected: JsonObject[], found: JsonObject[]): Difference[] {
    if (expected.length !== found.length) {
      const problem = found.length < expected.length ? 'missing' : expected.length ? 'duplicate' : 'extra';
      return this.isMasked(object, '') ? [] : [{ object, problem }];
    }
    const left = found.toSorted((a, b) => (stringify(a) < stringify(b) ? -1 : 1));
    const unpaired = expected.filter((one) => {
      const at = left.findIndex((each) => this.#fields(object, one, each).length === 0);
      return at < 0 || !left.splice(at, 1);
    });
    const fields = unpaired.flatMap((one, index) => this.#fields(object, one, left[index] ?? {}));
    return fields.length ? [{ object, problem: 'differs', fields }] : [];
  }

  differences(expected: State, found: State): Difference[] {
    const wanted = this.view(expected, found);
    const actual = this.view(found, expected);
    const keys = [...new Set([...wanted.keys(), ...actual.keys()])].sort();
    return keys.flatMap((key) => this.#difference(key, wanted.get(key) ?? [], actual.get(key) ?? []));
  }
}

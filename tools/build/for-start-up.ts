// Changes to esbuild's output that shorten the command's start. Each leaves alone what it does not recognize.

/** ASCII is read without decoding, and takes half the memory. esbuild escapes other characters, except in patterns. */
const inAscii = (source: string): string =>
  source.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** esbuild wraps each module in an object with its path as the key, for each of which V8 would make a hidden class. */
const withOneWrapperShape = (source: string): string =>
  source.replace(/\b(__esm|__commonJS)\(\{\s*"(?:[^"\\]|\\\n)+"\(/g, '$1({module(');

/** Declared in the bundle's banner. */
export const LAZY_BUILTIN =
  'const lazyBuiltin = (id, loaded) => ({ get default() { return (loaded ??= require(id)); } });';

/** A default import of one of Node's modules loads it on first use. esbuild would load it and copy all that it exports. */
function withLazyBuiltins(source: string): string {
  const usedByName = new Set([...source.matchAll(/\b(import_\w+)\s*\.\s*(?!default\b)\w/g)].map(([, name]) => name));
  return source.replace(
    /\b(import_\w+)=\s*__toESM\(\s*require\(\s*("node:[\w/]+")\),\s*1\)/g,
    (whole, name: string, id: string) => (usedByName.has(name) ? whole : `${name}=lazyBuiltin(${id})`),
  );
}

export const forStartUp = (source: string): string => withLazyBuiltins(withOneWrapperShape(inAscii(source)));

// A YAML document as it was written, before scalars have types and aliases are followed.

export interface Anchor {
  name: string;
  node?: YamlNode;
}

export interface Scalar {
  kind: 'scalar';
  line: number;
  text: string;
  /** Without quotes, `|` or `>`. */
  plain: boolean;
  tag: string | undefined;
}

export interface Mapping {
  kind: 'mapping';
  line: number;
  pairs: [key: YamlNode, value: YamlNode][];
}

export interface Alias {
  kind: 'alias';
  line: number;
  anchor: Anchor;
}

export type YamlNode = Scalar | Mapping | Alias | { kind: 'list'; line: number; items: YamlNode[] };

export const scalar = (line: number, text = '', plain = true): Scalar => ({
  kind: 'scalar',
  line,
  text,
  plain,
  tag: undefined,
});

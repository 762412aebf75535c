const KUBELET_PATHS = [
  /(?:^|[/\\:])(?<namespace>[-a-z\d]+)_(?<name>[-a-z\d.]+)_[-\da-f]{32,36}[/\\](?<container>[-a-z\d]+)[/\\]\d+\.log[-.\w]*$/,
  /(?:^|[/\\:])(?<name>[-a-z\d.]+)_(?<namespace>[-a-z\d]+)_(?<container>[-a-z\d]+)-[\da-f]{64}\.log$/,
];

/** Whose log a file is, if it is named as in a node's /var/log/pods or /var/log/containers. */
export function containerAt(file: string): { pod: string; container: string } | undefined {
  const { namespace, name, container } = KUBELET_PATHS.map((path) => path.exec(file)?.groups).find(Boolean) ?? {};
  return container ? { pod: `Pod ${namespace}/${name}`, container } : undefined;
}

import type { Resource } from '../../registry/resource.ts';
import type { Reply } from '../reply.ts';

export async function serveOpenApi(_all: readonly Resource[], _reply: Reply, _path: string[]): Promise<boolean> {
  return false;
}

import type { KubernetesVersion } from '../../src/api/version.ts';
import { connect } from '../upstream/connection.ts';
import { startUpstream } from '../upstream/start.ts';

export interface OpenApiSchema {
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
  additionalProperties?: OpenApiSchema;
  required?: string[];
  enum?: string[];
  default?: unknown;
  'x-kubernetes-list-type'?: 'atomic' | 'set' | 'map';
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: 'atomic' | 'granular';
  'x-kubernetes-unions'?: unknown;
}

/** The schemas that upstream publishes with every API switched on, by their OpenAPI names. */
export async function fetchSchemas(kubernetesVersion: KubernetesVersion): Promise<Map<string, OpenApiSchema>> {
  const apiserverFlags = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];
  const upstream = await startUpstream({ apiserverFlags, kubernetesVersion });
  const connection = connect(upstream.kubeconfig);
  const get = async (path: string) => JSON.parse((await connection.send('GET', path)).body.toString());
  try {
    const schemas = new Map<string, OpenApiSchema>();
    for (const path of Object.keys((await get('/openapi/v3')).paths)) {
      const found: Record<string, OpenApiSchema> = (await get(`/openapi/v3/${path}`)).components?.schemas ?? {};
      for (const [name, schema] of Object.entries(found)) schemas.set(name, schema);
    }
    return schemas;
  } finally {
    connection.close();
    await upstream.stop();
  }
}

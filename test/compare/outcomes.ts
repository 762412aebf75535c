/** An answer as a refusal's message and number of causes, or as the part of the object that `pick` chooses. */
export function outcome({ status, warnings, body }, pick = () => undefined) {
  return {
    status,
    warnings,
    ...(status < 300 ? { object: pick(body) } : { message: body.message, causes: body.details?.causes?.length }),
  };
}

export const collectionOf = (api, { apiVersion, plural, namespaced }) =>
  namespaced ? api.path(apiVersion, plural) : `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/${plural}`;

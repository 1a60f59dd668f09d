import type { ObjectDefinition } from '../objects/model/definition.js';

/** Why an object cannot be read through GraphQL in this API version, if it cannot. */
export function graphqlVersionFault(
  { name, oldestGraphqlVersion }: ObjectDefinition,
  version: string,
): string | undefined {
  if (oldestGraphqlVersion === undefined || version >= oldestGraphqlVersion) return undefined;
  return `SHOPIFY_API_VERSION: ${version} is too old to read ${name} through GraphQL. Give ${oldestGraphqlVersion} or later.`;
}

import { Router } from 'express';
import type { OidcSettings } from '../oidc-settings.js';
import { METADATA_PATH, resourcePath } from './challenge.js';

/** RFC 9728. It is open, so it answers alike for an app that exists and one that does not. */
export function metadataRoutes({ publicUrl, issuer, scope }: OidcSettings): Router {
  const describe = (path: string): object => ({
    resource: publicUrl + path,
    resource_name: 'Gatehouse',
    authorization_servers: [issuer],
    scopes_supported: [scope],
    bearer_methods_supported: ['header'],
  });
  return Router()
    .get(METADATA_PATH, (_request, response) => {
      response.json(describe(''));
    })
    .get(`${METADATA_PATH}{/apps/:app}/mcp`, ({ params: { app } }, response) => {
      response.json(describe(resourcePath(app)));
    });
}

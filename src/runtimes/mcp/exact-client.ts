import { Client } from '@modelcontextprotocol/client';
import { NumberMask } from '../../sdk/index.js';

type RequestHandler = ReturnType<Client['_wrapHandler']>;

/** The SDK checks our answer to a server's question, and would refuse an `ExactNumber` that the person typed. */
export class ExactClient extends Client {
  protected override _wrapHandler(method: string, handler: RequestHandler): RequestHandler {
    const mask = new NumberMask();
    const checked = super._wrapHandler(method, async (...call) => mask.maskValue(await handler(...call)));
    return async (...call) => mask.unmaskValue(await checked(...call));
  }
}

import { CALLED_BY_NAME, DIRECT } from './exceptions/by-name.mjs';
import { EXTENSIONS } from './exceptions/extensions.mjs';
import { THROUGH_SHIM } from './exceptions/shim.mjs';

/**
 * The checks that cannot pass, by scenario, with the `status` and `message` that each must end in. An entry holds on
 * every endpoint and in every version that has its scenario, unless it names `endpoints` or one `version`.
 */
export const NOT_APPLICABLE = [
  ...CALLED_BY_NAME,
  ...THROUGH_SHIM,
  ...EXTENSIONS,
  {
    reason: 'Gatehouse does not declare the optional logging capability, and sends no log messages.',
    status: 'FAILURE',
    message: /^Failed: (MCP error -32601: )?Method not found$/,
    checks: {
      'logging-set-level': 'logging-set-level',
      'tools-call-with-logging': 'tools-call-with-logging',
    },
  },
  {
    reason:
      'A server may ask for input during prompts/get. Gatehouse relays questions only during a tool call, so the fixture has no such prompt.',
    status: 'FAILURE',
    message: /Prompt test_input_required_result_prompt not found|The hub has only gatehouse:/,
    checks: { 'input-required-result-non-tool-request': 'sep-2322-non-tool-incomplete' },
  },
  {
    reason:
      "Reads a fixture tool's schema from tools/list, which has exactly two tools. An upstream's schemas come from get_capabilities.",
    status: 'FAILURE',
    message: /not found\. Available tools: get_capabilities, invoke_capability$/,
    checks: { 'json-schema-2020-12': 'json-schema-2020-12-tool-found' },
  },
  {
    reason:
      'Neither of the two tools has an x-mcp-header parameter, so there is no Mcp-Param header to validate.',
    status: 'FAILURE',
    message: /^Not testable: server exposes no tool with x-mcp-header/,
    checks: {
      'http-custom-header-server-validation': [
        'sep-2243-server-no-xmcp-tool',
        'sep-2243-server-decode-base64',
        'sep-2243-server-validate-param-match',
        'sep-2243-server-reject-invalid-param-chars',
        'sep-2243-server-reject-param-mismatch',
      ],
    },
  },
  {
    reason: 'Gatehouse does not declare the optional completions capability.',
    status: 'FAILURE',
    message: /^Failed: (MCP error -32601: )?Method not found$/,
    checks: { 'completion-complete': 'completion-complete' },
  },
  {
    reason:
      "Gatehouse does not declare resources.subscribe: over HTTP an older client's subscription needs a session.",
    status: 'FAILURE',
    message: /^Failed: (MCP error -32601: )?Method not found$/,
    checks: {
      'resources-subscribe': 'resources-subscribe',
      'resources-unsubscribe': 'resources-unsubscribe',
    },
  },
  {
    reason:
      'A session id is only a label, so there is nothing to end. DELETE gets 405, as the protocol allows.',
    status: 'SKIPPED',
    message: /^Server (accepts HTTP DELETE|returns HTTP 404 for requests bearing a terminated session)/,
    checks: {
      'server-session-lifecycle': ['server-session-delete-accepted', 'server-session-terminated-returns-404'],
    },
  },
  {
    reason:
      'Nothing is stored for a session, so no stream can be resumed. Through the shim the answer is plain JSON, and the suite does not judge these.',
    endpoints: DIRECT,
    status: 'WARNING',
    message: /^Server did not send (priming event|retry field)/,
    checks: { 'server-sse-polling': ['server-sse-priming-event', 'server-sse-retry-field'] },
  },
  {
    reason: 'The two tools are always the same, so Gatehouse does not declare tools.listChanged.',
    status: 'SKIPPED',
    message: /^Server did not declare tools\.listChanged/,
    checks: { 'server-stateless': 'sep-2575-server-sends-tools-list-changed-on-subscription' },
  },
  {
    reason:
      "The hub lists no resources or prompts. An upstream's are on its app's own server, where this check passes.",
    endpoints: ['hub'],
    status: 'FAILURE',
    message: /^Failed: The hub has only gatehouse:/,
    checks: {
      'resources-read-text': 'resources-read-text',
      'resources-read-binary': 'resources-read-binary',
      'resources-templates-read': 'resources-templates-read',
      'prompts-get-simple': 'prompts-get-simple',
      'prompts-get-with-args': 'prompts-get-with-args',
      'prompts-get-embedded-resource': 'prompts-get-embedded-resource',
      'prompts-get-with-image': 'prompts-get-with-image',
    },
  },
  {
    reason: "The hub lists no resource to read. The check passes on an app's server.",
    endpoints: ['hub'],
    status: 'SKIPPED',
    message: /^resources\/read was not exercised/,
    checks: { caching: 'sep-2549-resources-read-caching-hints' },
  },
  {
    reason:
      "The hub's lists never change, so it declares no listChanged and has nothing to subscribe to. The check passes on an app's server.",
    endpoints: ['hub'],
    status: 'SKIPPED',
    message: /^Server did not declare prompts\.listChanged/,
    checks: { 'server-stateless': 'sep-2575-server-sends-prompts-list-changed-on-subscription' },
  },
];

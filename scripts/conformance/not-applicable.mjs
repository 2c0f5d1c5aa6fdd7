/**
 * The checks that cannot apply, by scenario. An entry holds on both endpoints and in every version that has its
 * scenario, unless it names one `endpoint` or `version`.
 */
export const NOT_APPLICABLE = [
  {
    reason: 'Gatehouse does not declare the optional logging capability, and sends no log messages.',
    checks: {
      'logging-set-level': 'logging-set-level',
      'tools-call-with-logging': 'tools-call-with-logging',
      'server-stateless': 'sep-2575-server-no-log-without-loglevel',
    },
  },
  {
    reason:
      'Needs a fixture tool that asks the client for sampling or roots. Gatehouse lists exactly two tools, and they ask for neither.',
    checks: {
      'tools-call-sampling': 'tools-call-sampling',
      'input-required-result-basic-sampling': 'sep-2322-sampling-incomplete',
      'input-required-result-basic-list-roots': 'sep-2322-list-roots-incomplete',
      'input-required-result-multiple-input-requests': 'sep-2322-multiple-inputs-incomplete',
      'input-required-result-capability-check': 'sep-2322-respect-client-capabilities',
    },
  },
  {
    reason:
      "Needs a fixture tool that requires a client capability. Neither of Gatehouse's two tools requires one.",
    checks: {
      'server-stateless': [
        'sep-2575-server-rejects-undeclared-capability',
        'sep-2575-missing-capability-http-400',
      ],
    },
  },
  {
    reason:
      'A server may ask for input during prompts/get. Gatehouse relays questions only during a tool call.',
    checks: { 'input-required-result-non-tool-request': 'sep-2322-non-tool-incomplete' },
  },
  {
    reason:
      'Needs a fixture tool that elicits. Gatehouse lists exactly two tools, and an older HTTP client can be asked only in a session, which it does not keep.',
    checks: {
      'tools-call-elicitation': 'tools-call-elicitation',
      'elicitation-sep1034-defaults': 'elicitation-sep1034-general',
      'elicitation-sep1330-enums': 'elicitation-sep1330-general',
    },
  },
  {
    reason:
      "Calls a fixture tool by name to get a question. Gatehouse lists exactly two tools; an upstream's questions come through invoke_capability.",
    checks: {
      'server-stateless': 'sep-2575-http-server-no-independent-requests-on-stream',
      'input-required-result-basic-elicitation': 'sep-2322-elicitation-incomplete',
      'input-required-result-request-state': 'sep-2322-request-state-incomplete',
      'input-required-result-multi-round': 'sep-2322-multi-round-r1',
      'input-required-result-missing-input-response': 'sep-2322-missing-response-rerequests',
      'input-required-result-result-type': 'sep-2322-result-type-included',
      'input-required-result-tampered-state': 'sep-2322-reject-tampered-state',
      'input-required-result-ignore-extra-params': 'sep-2322-ignore-unexpected-params',
    },
  },
  {
    reason:
      "Needs a fixture tool in tools/list. Gatehouse lists exactly two tools; an upstream's tools are capabilities behind invoke_capability.",
    checks: {
      'tools-call-simple-text': 'tools-call-simple-text',
      'tools-call-image': 'tools-call-image',
      'tools-call-audio': 'tools-call-audio',
      'tools-call-embedded-resource': 'tools-call-embedded-resource',
      'tools-call-mixed-content': 'tools-call-mixed-content',
      'tools-call-error': 'tools-call-error',
      'tools-call-with-progress': 'tools-call-with-progress',
      'json-schema-2020-12': 'json-schema-2020-12-tool-found',
    },
  },
  {
    reason:
      'Neither of the two tools has an x-mcp-header parameter, so there is no Mcp-Param header to validate.',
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
    checks: { 'completion-complete': 'completion-complete' },
  },
  {
    reason:
      "Gatehouse does not declare resources.subscribe: over HTTP an older client's subscription needs a session.",
    checks: {
      'resources-subscribe': 'resources-subscribe',
      'resources-unsubscribe': 'resources-unsubscribe',
    },
  },
  {
    reason:
      'Gatehouse keeps no sessions, which are optional, so it gives no session id and no stream can be resumed.',
    checks: {
      'server-session-lifecycle': 'server-session-lifecycle-skipped',
      'server-sse-polling': [
        'server-sse-polling-session',
        'server-sse-priming-event',
        'server-sse-retry-field',
      ],
    },
  },
  {
    reason: 'In this version the scenario stops without a session id, and Gatehouse keeps no sessions.',
    version: '2025-11-25',
    checks: { 'server-sse-multiple-streams': 'server-sse-multiple-streams-session' },
  },
  {
    reason: 'The two tools are always the same, so Gatehouse does not declare tools.listChanged.',
    checks: { 'server-stateless': 'sep-2575-server-sends-tools-list-changed-on-subscription' },
  },
  {
    reason:
      "The hub lists no resources or prompts. An upstream's are on its app's own server, where this check passes.",
    endpoint: 'hub',
    checks: {
      'resources-read-text': 'resources-read-text',
      'resources-read-binary': 'resources-read-binary',
      'resources-templates-read': 'resources-templates-read',
      'prompts-get-simple': 'prompts-get-simple',
      'prompts-get-with-args': 'prompts-get-with-args',
      'prompts-get-embedded-resource': 'prompts-get-embedded-resource',
      'prompts-get-with-image': 'prompts-get-with-image',
      caching: 'sep-2549-resources-read-caching-hints',
    },
  },
  {
    reason:
      "The hub's lists never change, so it declares no listChanged and has nothing to subscribe to. The check passes on an app's server.",
    endpoint: 'hub',
    checks: { 'server-stateless': 'sep-2575-server-sends-prompts-list-changed-on-subscription' },
  },
  {
    reason: 'Skills are an optional extension, which Gatehouse does not declare.',
    checks: {
      'sep-2640-skills-directory': [
        'sep-2640-capability-directory-read-flag',
        'sep-2640-directory-read-method-registered',
        'sep-2640-directory-read-result-resources-shape',
        'sep-2640-directory-read-subdir-mimetype',
        'sep-2640-directory-read-invalid-params',
        'sep-2640-directory-read-pagination',
      ],
      'sep-2640-skills-enumeration': [
        'sep-2640-capability-declaration-inline',
        'sep-2640-capability-requires-resources',
        'sep-2640-capability-commits-to-methods',
        'sep-2640-capability-empty-object',
        'sep-2640-skills-list-implemented',
        'sep-2640-skills-list-pagination',
        'sep-2640-skills-list-entry-atomic',
        'sep-2640-skills-list-cache-attributes',
        'sep-2640-entry-uri-required',
        'sep-2640-entry-frontmatter-required',
        'sep-2640-entry-uri-matches-frontmatter-name',
        'sep-2640-skill-uri-scheme',
        'sep-2640-entry-resources-required',
        'sep-2640-resources-complete',
        'sep-2640-resources-uri-within-skill',
        'sep-2640-resources-digest-format',
        'sep-2640-resources-size-required',
        'sep-2640-limit-resources-per-skill',
        'sep-2640-limit-total-size',
        'sep-2640-metadata-reserved-prefix',
        'sep-2640-name-naming-rules',
        'sep-2640-authority-reg-name',
        'sep-2640-names-should-be-unique',
        'sep-2640-skills-get-implemented',
        'sep-2640-skills-get-entry-shape',
        'sep-2640-skills-get-cache-attributes',
        'sep-2640-skills-get-no-cursor',
        'sep-2640-skills-get-unknown-uri-invalid-params',
        'sep-2640-skillmd-required',
        'sep-2640-skillmd-frontmatter',
        'sep-2640-entry-frontmatter-identical',
      ],
      'sep-2640-skills-manifest': [
        'sep-2640-skillmd-mimetype',
        'sep-2640-skillmd-metadata-name',
        'sep-2640-skillmd-metadata-description',
        'sep-2640-final-segment-equals-name',
        'sep-2640-meta-prefix',
      ],
    },
  },
  {
    reason:
      'MCP tasks are an optional extension, which Gatehouse does not declare. Its own tasks are read with the gatehouse.task capability.',
    checks: {
      'tasks-lifecycle': [
        'tasks-sync-tool-call',
        'sep-2663-result-type-task-on-create',
        'sep-2663-tasks-get-status-working',
        'sep-2663-tasks-get-status-completed',
        'sep-2663-tool-error-uses-completed-status',
        'sep-2663-tasks-get-status-failed',
        'sep-2663-cancel-ack-empty-result',
        'tasks-cancel-terminal-idempotent-ack',
      ],
      'tasks-capability-negotiation': [
        'tasks-extension-advertised',
        'sep-2663-tasks-methods-non-declaring',
        'sep-2663-server-rejects-undeclared-client',
        'tasks-per-request-meta-opt-in',
      ],
      'tasks-wire-fields': [
        'tasks-wire-field-renames',
        'tasks-no-early-ttl-expiry',
        'tasks-no-related-task-meta-on-inlined-result',
      ],
      'tasks-request-state-removal': 'tasks-request-state-removal-setup',
      'tasks-mrtr-input': [
        'sep-2663-tasks-get-status-input-required',
        'tasks-mrtr-tasks-update-resumes',
        'tasks-mrtr-partial-fulfillment',
      ],
      'tasks-request-headers': [
        'tasks-headers-tolerate-mcp-method-on-tools-call',
        'sep-2663-routing-headers-accepted-on-tasks-get',
        'sep-2663-server-rejects-mismatched-mcp-name-on-tasks-get',
      ],
      'tasks-dispatch-and-envelope': [
        'tasks-server-directed-creation-no-hint',
        'sep-2663-legacy-task-param-ignored',
        'tasks-immediate-result-shortcut',
        'tasks-result-type-complete-on-non-task-responses',
        'sep-2663-durable-create-strong-consistency',
        'sep-2663-tasks-get-invalid-task-id-32602',
      ],
      'tasks-status-notifications': 'tasks-status-notifications',
      'tasks-required-task-error': 'sep-2663-server-returns-missing-capability-when-required',
      'tasks-mrtr-composition': 'sep-2663-mrtr-synchronous-before-task-creation',
    },
  },
];

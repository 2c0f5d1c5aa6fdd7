const BY_NAME =
  'Calls a fixture tool by name, and Gatehouse lists exactly two tools. The shim runs this check.';

export const DIRECT = ['hub', 'app'];

export const CALLED_BY_NAME = [
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'FAILURE',
    message: /Tool test_\w+ not found$/,
    checks: {
      'tools-call-simple-text': 'tools-call-simple-text',
      'tools-call-image': 'tools-call-image',
      'tools-call-audio': 'tools-call-audio',
      'tools-call-embedded-resource': 'tools-call-embedded-resource',
      'tools-call-mixed-content': 'tools-call-mixed-content',
      'tools-call-error': 'tools-call-error',
      'tools-call-with-progress': 'tools-call-with-progress',
      'tools-call-sampling': 'tools-call-sampling',
      'input-required-result-basic-sampling': 'sep-2322-sampling-incomplete',
      'input-required-result-basic-list-roots': 'sep-2322-list-roots-incomplete',
      'input-required-result-multiple-input-requests': 'sep-2322-multiple-inputs-incomplete',
      'input-required-result-capability-check': 'sep-2322-respect-client-capabilities',
      'tools-call-elicitation': 'tools-call-elicitation',
      'elicitation-sep1034-defaults': 'elicitation-sep1034-general',
      'elicitation-sep1330-enums': 'elicitation-sep1330-general',
      'input-required-result-basic-elicitation': 'sep-2322-elicitation-incomplete',
      'input-required-result-request-state': 'sep-2322-request-state-incomplete',
      'input-required-result-result-type': 'sep-2322-result-type-included',
    },
  },
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'FAILURE',
    message: /^Not testable: server does not list the diagnostic tool 'test_\w+'/,
    checks: {
      'server-stateless': [
        'sep-2575-server-no-log-without-loglevel',
        'sep-2575-server-rejects-undeclared-capability',
        'sep-2575-missing-capability-http-400',
        'sep-2575-http-server-no-independent-requests-on-stream',
      ],
    },
  },
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'FAILURE',
    message: /^Expected InputRequiredResult with inputRequests and requestState$/,
    checks: { 'input-required-result-multi-round': 'sep-2322-multi-round-r1' },
  },
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'FAILURE',
    message: /^Prerequisite failed: could not get initial InputRequiredResult/,
    checks: { 'input-required-result-tampered-state': 'sep-2322-reject-tampered-state' },
  },
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'WARNING',
    message: /^Server returned JSON-RPC error instead of re-requesting/,
    checks: { 'input-required-result-missing-input-response': 'sep-2322-missing-response-rerequests' },
  },
  {
    reason: BY_NAME,
    endpoints: DIRECT,
    status: 'WARNING',
    message: /Tool test_\w+ not found\./,
    checks: { 'input-required-result-ignore-extra-params': 'sep-2322-ignore-unexpected-params' },
  },
];

import { expect, test } from 'vitest';
import { Secrets } from '../../../src/platform/secrets.js';

test('a secret is redacted as it is, in JSON and in a URL', () => {
  const secrets = new Secrets();
  secrets.add('open "sesame"');
  expect(secrets.redact('open "sesame", open \\"sesame\\", open%20%22sesame%22')).toBe(
    '[redacted], [redacted], [redacted]',
  );
});

test('a secret that holds another is redacted whole', () => {
  const secrets = new Secrets();
  for (const secret of ['12345678', '12345678-and-more']) secrets.add(secret);
  expect(secrets.redact('12345678-and-more')).toBe('[redacted]');
});

test('a password in a URL and the value of a secret flag are found, and plain words stay', () => {
  const secrets = new Secrets();
  secrets.addVariable('DATABASE', 'postgres://ada:hunter-two@db/shop');
  secrets.addVariable('NODE_ENV', 'production');
  secrets.addArgument('key-of-the-shop', '--api-key');
  secrets.addArgument('a-file-name', '--output');
  expect(secrets.redact('hunter-two production key-of-the-shop a-file-name')).toBe(
    '[redacted] production [redacted] a-file-name',
  );
});

test("an account knows the config's secrets, and not another account's", () => {
  const config = new Secrets();
  const [ada, bob] = [new Secrets(config), new Secrets(config)];
  config.add('of-the-config');
  ada.add('only-of-ada');
  expect(bob.redact('of-the-config only-of-ada')).toBe('[redacted] only-of-ada');
});

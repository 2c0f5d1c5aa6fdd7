const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
const times = (ratio) => `${ratio.toFixed(2)}×`;

export function row(measure, target, result, met) {
  if (!met) process.exitCode = 1;
  return [measure, target, result, met ? 'met' : 'MISSED'];
}

/** A row for what `interleaved` gave. */
export function ratioRow(measure, { atLeast, atMost, unit = '' }, { ours, theirs, ratio, range }) {
  return row(
    measure,
    atLeast ? `at least ${atLeast}×` : `at most ${atMost}×`,
    `${times(ratio)} (${range.map(times).join(' to ')}): ${figure(ours)} against ${figure(theirs)}${unit}`,
    atLeast ? ratio >= atLeast : ratio <= atMost,
  );
}

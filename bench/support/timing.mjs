export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => quantile(values, 0.5);

/** The milliseconds that each of `count` runs took, one after another. */
export async function timeEach(count, run) {
  const times = [];
  for (let n = 0; n < count; n++) {
    const start = performance.now();
    await run(n);
    times.push(performance.now() - start);
  }
  return times;
}

export const spread = (times) =>
  `median ${median(times).toFixed(1)} ms, 95th percentile ${quantile(times, 0.95).toFixed(1)} ms`;

/** Measures two things in turns, after a round to warm up, since the machine's speed drifts. The ratio is the median of the rounds'. */
export async function interleaved(rounds, ours, theirs) {
  const pairs = [];
  for (let round = 0; round <= rounds; round++) {
    const pair = round % 2 ? [await ours(), await theirs()] : [await theirs(), await ours()].reverse();
    if (round > 0) pairs.push(pair);
  }
  const ratios = pairs.map(([a, b]) => a / b);
  return {
    ours: median(pairs.map(([a]) => a)),
    theirs: median(pairs.map(([, b]) => b)),
    ratio: median(ratios),
    range: [Math.min(...ratios), Math.max(...ratios)],
  };
}

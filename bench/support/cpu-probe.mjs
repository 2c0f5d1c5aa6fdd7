// Loaded into the gateway, to tell the benchmark the microseconds of CPU that it has used.
process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send(user + system);
});
process.channel.unref();

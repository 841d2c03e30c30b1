# The Temporal server's dynamic configuration. Councils run without it, a little slower.

# A round's calls start without a trip through the task queue.
system.enableActivityEagerExecution:
  - value: true

# A council publishes its events in its memo, so a large one is no cause for a warning.
limit.memoSize.warn:
  - value: 1048576
limit.blobSize.warn:
  - value: 1572864

frontend.enableServerVersionCheck:
  - value: false

format: 1

# Seconds and megabytes. A problem may override any of them.
limits:
  time: 1
  memory: 256

problems:

# For programs that compile extensions on the spot, against a toolkit that is newer than their wheels.
cudaaudit: 1

# The newest copy in reach, toolkits included. Older ones that are opened by path give way to it.
prefer: newest

require:
  major: 12
  # For cudart, NVRTC and nvJitLink.
  at_least: 12.5

libraries:
  # A profiler brings its own, and works with no other.
  cupti: {prefer: auto, forbid: [], require: {}, duplicates: warn}

# For an image or a CI job that must not depend on what the machine happens to have.
cudaaudit: 1

# The environment's copies, and those bundled with a program, or nothing. The driver still loads.
forbid: system

require:
  # Whichever CUDA major the environment has. A library of another one does not load.
  major: env

# Fail rather than map a second copy.
duplicates: refuse

libraries:
  # A profiler brings its own, and works with no other.
  cupti: {prefer: auto, forbid: [], require: {}, duplicates: warn}

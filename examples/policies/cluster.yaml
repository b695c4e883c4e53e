# For a cluster whose NCCL is built for its network. Name it in CUDAAUDIT_POLICY, or install it as
# /etc/cudaaudit/policy.yaml: a policy.yaml that is merely found may not prefer a directory.
cudaaudit: 1
prefer: env
forbid: system

libraries:
  # Each key replaces the one above, so NCCL may come from the system too.
  nccl:
    prefer: [/opt/site/nccl/lib, env]
    forbid: []

  # A family's name covers all its members. A version is text: 9.10 is not 9.1.
  cudnn:
    require: {at_least: 9.10}

  # Never unloaded, like the runtime.
  cufile: {pin: true}

  # Left entirely to the profiler.
  cupti: ignore

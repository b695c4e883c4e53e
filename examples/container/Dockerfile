# Adds cudaaudit to an image that has CUDA in it. From the top of the source tree:
#
#   docker build -f examples/container/Dockerfile --build-arg BASE=my-image -t my-image:audited .
#
# Add `--target entrypoint` for the second form. See docs/deploying.md.
ARG BASE
ARG BUILDER=debian:bookworm-slim

# What this stage builds runs on any image with glibc 2.28 or later.
FROM ${BUILDER} AS builder
RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates gcc libc6-dev libyaml-dev meson
COPY . /source
# This downloads cJSON, unless subprojects/packagecache has it, as in the sdist.
RUN meson setup /build /source -Dportable=true -Dstrip=true && \
    meson install -C /build --destdir /staged

FROM ${BASE} AS checked
COPY --from=builder /staged/usr/local/ /usr/local/
# Fails the build on a problem that the module would not fix. CHECK is an environment, program or
# library; left empty, it is the environment of the python3 on PATH.
ARG CHECK=
RUN cudaaudit check ${CHECK}

# Only the container's main process and what it starts are audited, not `docker exec`.
# ENTRYPOINT replaces the image's own and clears its CMD, so both are repeated here. The entrypoint
# below is that of NVIDIA's images; for another image, see
#   docker inspect --format '{{json .Config.Entrypoint}} {{json .Config.Cmd}}' my-image
FROM checked AS entrypoint
ENTRYPOINT ["cudaaudit", "run", "--", "/opt/nvidia/nvidia_entrypoint.sh"]
CMD ["bash"]

# The default. Every process is audited, and the image keeps its ENTRYPOINT and CMD.
FROM checked AS variable
ENV LD_AUDIT=${LD_AUDIT:+${LD_AUDIT}:}/usr/local/lib/cudaaudit.so

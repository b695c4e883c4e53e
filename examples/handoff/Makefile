# Builds against the toolkit in CUDA_HOME. To use wheels instead, set CUDA_INCLUDE and CUDART.
CUDA_HOME ?= /usr/local/cuda
CUDA_INCLUDE ?= $(CUDA_HOME)/include
CUDART ?= $(CUDA_HOME)/lib64/libcudart.so
OUT ?= ../../build/handoff
CFLAGS ?= -O2 -g -Wall -Wextra

all: $(OUT)/handoff $(OUT)/libproducer.so $(OUT)/libconsumer.so

$(OUT)/handoff: main.c handoff.h | $(OUT)
	$(CC) $(CFLAGS) -o $@ $< -ldl

$(OUT)/lib%.so: %.c handoff.h checked.h | $(OUT)
	$(CC) $(CFLAGS) $(addprefix -isystem ,$(CUDA_INCLUDE)) -shared -fPIC -o $@ $< \
		$(CUDART) -Wl,--enable-new-dtags,-rpath,$(dir $(abspath $(CUDART)))

$(OUT):
	mkdir -p $@

.PHONY: all

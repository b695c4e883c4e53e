cli_sources += files(
    'embedded.c',
    'gpu_code.c',
    'sections.c',
)

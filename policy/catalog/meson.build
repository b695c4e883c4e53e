core_sources += files(
    'libraries.c',
    'names.c',
)

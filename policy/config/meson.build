core_sources += files(
    'document.c',
    'lookup.c',
    'parse.c',
    'policy.c',
    'values.c',
)

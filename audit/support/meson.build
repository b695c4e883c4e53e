audit_sources += files(
    'messages.c',
    'module.c',
    'nolibc.c',
    'trace.c',
    'yaml_libc.c',
)

audit_sources += files(
    'c_library.c',
    'inbox.c',
    'messages.c',
    'module.c',
    'nolibc.c',
    'trace.c',
    'yaml_libc.c',
)

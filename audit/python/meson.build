audit_sources += files(
    'interpreter.c',
    'listener.c',
)

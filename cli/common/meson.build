cli_sources += files(
    'activation.c',
    'arguments.c',
    'audit_variable.c',
    'output.c',
    'saving.c',
    'settings.c',
    'target.c',
    'traces.c',
)

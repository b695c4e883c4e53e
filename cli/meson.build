cli_sources = files(
    'arguments.c',
    'audit_variable.c',
    'main.c',
    'run.c',
)

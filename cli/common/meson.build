cli_sources += files(
    'activation.c',
    'arguments.c',
    'audit_variable.c',
    'default_python.c',
    'enabling.c',
    'module_copy.c',
    'output.c',
    'python_hook.c',
    'saving.c',
    'settings.c',
    'target.c',
    'traces.c',
)

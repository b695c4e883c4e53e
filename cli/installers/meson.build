cli_sources += files(
    'child.c',
    'conda.c',
    'pip.c',
    'pixi.c',
    'project_copy.c',
    'resolution.c',
    'resolving.c',
    'uv.c',
)

cli_sources += files(
    'components.c',
    'need.c',
    'new_loads.c',
    'rehearsal.c',
    'scan.c',
)

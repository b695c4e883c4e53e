cli_sources += files(
    'components.c',
    'need.c',
    'rehearsal.c',
    'scan.c',
    'telling_loads.c',
)

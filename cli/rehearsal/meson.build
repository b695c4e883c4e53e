cli_sources += files(
    'need.c',
    'new_loads.c',
    'rehearsal.c',
)

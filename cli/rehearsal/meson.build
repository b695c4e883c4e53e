cli_sources += files(
    'rehearsal.c',
    'scan.c',
)

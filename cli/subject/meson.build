cli_sources += files(
    'builds.c',
    'inventory.c',
    'package_records.c',
)

cli_sources += files(
    'builds.c',
    'components.c',
    'details.c',
    'hardware.c',
    'inventory.c',
    'nvml.c',
    'package_formats.c',
    'package_records.c',
    'scan.c',
    'subject.c',
)

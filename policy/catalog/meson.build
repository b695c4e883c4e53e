core_sources += files(
    'known_packages.c',
    'libraries.c',
    'names.c',
    'package_names.c',
    'suppliers.c',
)

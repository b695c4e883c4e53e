core_sources += files(
    'environment.c',
    'files.c',
    'links.c',
    'listing.c',
    'loader_cache.c',
    'machine.c',
    'object.c',
    'packages.c',
    'process.c',
    'search.c',
    'symbols.c',
    'via.c',
)

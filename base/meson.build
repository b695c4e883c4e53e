core_sources += files(
    'arena.c',
    'faults.c',
    'json.c',
    'list.c',
    'map.c',
    'path.c',
    'quote.c',
    'requirements.c',
    'spelling.c',
    'sys.c',
    'text.c',
    'version.c',
)

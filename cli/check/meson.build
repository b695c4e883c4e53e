cli_sources += files(
    'analyses.c',
    'driver.c',
    'findings.c',
    'needs.c',
    'own_copies.c',
    'setup.c',
)

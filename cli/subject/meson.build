cli_sources += files('package_records.c')
